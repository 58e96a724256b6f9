// The helper is two processes. The worker loads the plugin and its driver. The supervisor loads
// neither, so it can always say how the worker ended, which the application could not learn for
// itself if it ignores SIGCHLD or reaps every child.
#ifndef ANYDEV_CORE_PROBE_HELPER_HELPER_H
#define ANYDEV_CORE_PROBE_HELPER_HELPER_H

#include <stdatomic.h>

#include "core/probe/answer.h"
#include "core/probe/request.h"

enum { CHANNEL = 0 }; // the socket to the application

// The worker's records. They are in shared memory, because a driver may close or write to any
// descriptor.
struct transcript {
  atomic_bool may_begin; // the application has been greeted; it publishes nothing
  atomic_size_t size;    // released after each whole record, for the supervisor
  char bytes[ANSWER_MAX_BYTES];
};

// Runs in the forked process. Whatever it prints goes to `output`.
_Noreturn void work(const struct request *request, struct transcript *transcript, int output);

// Runs a worker and appends its answer. False if none could be started.
bool supervise(const struct request *request, struct buffer *answer);

#endif
