// Messages between the parent and a worker: JSON objects with a `type`, one to a line, over a socket pair.
//
// To the worker:
//   open     device, arch, require_gpu, host_only    answered by ready or fatal
//   survey                                           answered by ready, for `gpuchar devices`
//   job      suite, input, spec, cases, done, options, and the next job's under `next`
// From the worker:
//   ready    facts
//   fatal    kind, message                           it then exits, and the run ends
//   hash     input_hash
//   case     identity                                a case found on the way; it takes the next index
//   enter    index, left_s                           index -1 is preparation
//   result   index, outcome
//   done     error, where no case could take it; last, where the worker then exits
//   restart                                          it exits, and the job needs a new worker
// A worker exits when its channel closes.
#pragma once

#include "base/json.h"

typedef struct {
    int descriptor;
    Text received;
    size_t taken; // bytes of it
} Channel;

cJSON *message_create(const char *type);

static inline bool message_is(const cJSON *message, const char *type) {
    return equal(json_text(message, "type"), type);
}

// Takes `message`. A message to a process that has gone is dropped; the next read tells of that.
void channel_send(Channel *channel, cJSON *message);

// Reads what has come, waiting for something if `wait`. False once the other side has closed.
bool channel_fill(Channel *channel, bool wait);

// The next message that has come whole, or NULL. The caller frees it.
cJSON *channel_take(Channel *channel);

// Waits for the next message; NULL once the other side has closed.
cJSON *channel_receive(Channel *channel);

void channel_close(Channel *channel);
