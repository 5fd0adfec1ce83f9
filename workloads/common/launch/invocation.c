#include "workloads/common/launch/invocation.h"

Buffer *invocation_buffer(Invocation *invocation, Value *value, const char *name, ElementType type, size_t count,
                          void *initial) {
    *PUSH(value->pointers, value->pointer_count) = (struct Pointer){value->bytes.length, invocation->buffer_count};
    text_append_bytes(&value->bytes, &(CUdeviceptr){0}, sizeof(CUdeviceptr));
    Buffer *buffer = PUSH(invocation->buffers, invocation->buffer_count);
    *buffer = (Buffer){.name = xstrdup(name), .type = type, .bytes = count * element_bytes(type), .initial = initial};
    return buffer;
}

Value *invocation_argument(Invocation *invocation, const char *name) {
    Value *value = PUSH(invocation->arguments, invocation->argument_count);
    *value = (Value){.name = xstrdup(name)};
    return value;
}

Value *invocation_constant(Invocation *invocation, const char *name) {
    Value *value = PUSH(invocation->constants, invocation->constant_count);
    *value = (Value){.name = xstrdup(name)};
    return value;
}

void invocation_input(Invocation *invocation, const char *name, ElementType type, size_t count, void *initial) {
    invocation_buffer(invocation, invocation_argument(invocation, name), name, type, count, initial);
}

void invocation_output(Invocation *invocation, const char *name, ElementType type, size_t count) {
    invocation_input(invocation, name, type, count, NULL);
}

static void hash_values(const Value *values, size_t count, Hash *hash) {
    for (size_t i = 0; i < count; i++)
        hash_bytes(hash, text_string(&values[i].bytes), values[i].bytes.length);
}

void invocation_hash(const Invocation *invocation, Hash *hash) {
    hash_bytes(hash, &invocation->grid, sizeof invocation->grid);
    hash_bytes(hash, &invocation->block, sizeof invocation->block);
    hash_bytes(hash, &invocation->dynamic_shared_bytes, sizeof invocation->dynamic_shared_bytes);
    hash_values(invocation->arguments, invocation->argument_count, hash);
    hash_values(invocation->constants, invocation->constant_count, hash);
    for (size_t i = 0; i < invocation->buffer_count; i++) {
        const Buffer *buffer = &invocation->buffers[i];
        hash_bytes(hash, &(uint64_t){buffer->bytes}, sizeof(uint64_t));
        if (buffer->initial)
            hash_bytes(hash, buffer->initial, buffer->bytes);
    }
}

static void free_values(Value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free(values[i].name);
        text_free(&values[i].bytes);
        free(values[i].pointers);
    }
    free(values);
}

void invocation_free(Invocation *invocation) {
    for (size_t i = 0; i < invocation->buffer_count; i++) {
        free(invocation->buffers[i].name);
        free(invocation->buffers[i].variable);
        free(invocation->buffers[i].initial);
        free(invocation->buffers[i].result);
    }
    free(invocation->buffers);
    free_values(invocation->arguments, invocation->argument_count);
    free_values(invocation->constants, invocation->constant_count);
    strings_free(&invocation->defines);
    strings_free(&invocation->includes);
    strings_free(&invocation->nvcc_flags);
    strings_free(&invocation->ptxas_options);
    free(invocation->nvcc_folder);
    free(invocation->compile_commands);
    free(invocation->name);
    free(invocation->file);
    free(invocation->entry);
    *invocation = (Invocation){0};
}
