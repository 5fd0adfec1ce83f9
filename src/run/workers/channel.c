#include "run/workers/channel.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

cJSON *message_create(const char *type) {
    return json_set_text(cJSON_CreateObject(), "type", type);
}

void channel_send(Channel *channel, cJSON *message) {
    SCOPED_FREE char *line = cJSON_PrintUnformatted(message);
    cJSON_Delete(message);
    size_t length = strlen(line);
    line[length++] = '\n';
    for (size_t done = 0; done < length;) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(channel->descriptor, line + done, length - done, MSG_NOSIGNAL));
        if (sent < 0)
            return;
        done += (size_t)sent;
    }
}

bool channel_fill(Channel *channel, bool wait) {
    Text *received = &channel->received;
    if (channel->taken) {
        received->length -= channel->taken;
        memmove(received->data, received->data + channel->taken, received->length + 1);
        channel->taken = 0;
    }
    char chunk[1 << 16];
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(recv(channel->descriptor, chunk, sizeof chunk, wait ? 0 : MSG_DONTWAIT))) > 0) {
        text_append_bytes(received, chunk, (size_t)count);
        if (wait || (size_t)count < sizeof chunk)
            return true;
    }
    return count < 0 && errno == EAGAIN;
}

cJSON *channel_take(Channel *channel) {
    const char *start = text_string(&channel->received) + channel->taken;
    const char *end = memchr(start, '\n', channel->received.length - channel->taken);
    if (!end)
        return NULL;
    channel->taken += (size_t)(end - start) + 1;
    cJSON *message = cJSON_ParseWithLength(start, (size_t)(end - start));
    return message ? message : message_create("garbled");
}

cJSON *channel_receive(Channel *channel) {
    cJSON *message = channel_take(channel);
    while (!message && channel_fill(channel, true))
        message = channel_take(channel);
    return message;
}

void channel_close(Channel *channel) {
    close(channel->descriptor);
    text_free(&channel->received);
    *channel = (Channel){.descriptor = -1};
}
