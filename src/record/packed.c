// The number of nodes, and then each in order: a byte of its type, its key if it is a member, and its value. A byte of
// 0 closes an array or an object.
#include "record/packed.h"

#include "record/utf8.h"

static void pack_string(const char *string, Text *bytes) {
    SCOPED_FREE char *mended = utf8_is_ascii(string) ? NULL : utf8_mend(string);
    string = mended ? mended : string;
    text_append_bytes(bytes, string, strlen(string) + 1);
}

// The reader bounds the depth.
static uint32_t pack_node(const cJSON *node, bool member, Text *bytes) {
    uint32_t count = 1;
    unsigned char type = (unsigned char)node->type;
    text_append_bytes(bytes, &type, 1);
    if (member)
        pack_string(node->string, bytes);
    if (type == cJSON_String)
        pack_string(node->valuestring, bytes);
    if (type == cJSON_Number)
        text_append_bytes(bytes, &node->valuedouble, sizeof node->valuedouble);
    for (const cJSON *child = node->child; child; child = child->next)
        count += pack_node(child, type == cJSON_Object, bytes);
    if (type == cJSON_Array || type == cJSON_Object)
        text_append_bytes(bytes, "", 1);
    return count;
}

void record_pack(const cJSON *record, Text *bytes) {
    size_t start = bytes->length;
    uint32_t count = 0;
    text_append_bytes(bytes, &count, sizeof count);
    count = pack_node(record, false, bytes);
    memcpy(bytes->data + start, &count, sizeof count);
}

typedef struct {
    char *next;
    cJSON *spare;
} Cursor;

static char *unpack_string(Cursor *cursor) {
    char *string = cursor->next;
    cursor->next += strlen(string) + 1;
    return string;
}

static cJSON *unpack_node(Cursor *cursor, bool member) {
    cJSON *node = cursor->spare++;
    *node = (cJSON){.type = (unsigned char)*cursor->next++};
    if (member)
        node->string = unpack_string(cursor);
    if (node->type == cJSON_String)
        node->valuestring = unpack_string(cursor);
    if (node->type == cJSON_Number) {
        double value;
        memcpy(&value, cursor->next, sizeof value);
        cursor->next += sizeof value;
        cJSON_SetNumberHelper(node, value);
    }
    if (node->type == cJSON_Array || node->type == cJSON_Object) {
        for (cJSON **link = &node->child; *cursor->next; link = &(*link)->next)
            *link = unpack_node(cursor, node->type == cJSON_Object);
        cursor->next++;
    }
    return node;
}

cJSON *record_unpack(Unpacked *unpacked) {
    uint32_t count;
    memcpy(&count, unpacked->bytes.data, sizeof count);
    if (count > unpacked->capacity) {
        unpacked->capacity = 2 * (size_t)count;
        unpacked->nodes = xrealloc(unpacked->nodes, unpacked->capacity * sizeof(cJSON));
    }
    return unpack_node(&(Cursor){unpacked->bytes.data + sizeof count, unpacked->nodes}, false);
}

void unpacked_free(Unpacked *unpacked) {
    text_free(&unpacked->bytes);
    free(unpacked->nodes);
}
