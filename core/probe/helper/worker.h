// The process that a driver may harm.
#pragma once

#include <stdatomic.h>

#include "core/probe/answer.h"
#include "core/probe/request.h"

// The worker's records. They are in shared memory, because a driver may close or write to any
// descriptor.
struct transcript {
  atomic_size_t size; // released after each whole record, for the supervisor
  char bytes[ANSWER_MAX_BYTES];
};

static inline struct slice transcript_read(struct transcript *transcript) {
  size_t size = atomic_load_explicit(&transcript->size, memory_order_acquire);
  return (struct slice){transcript->bytes, size <= sizeof transcript->bytes ? size : 0};
}

struct probe_job {
  const struct request *request;
  struct transcript *transcript;
};

// Loads the plugin and its driver, and records what they say.
void run_probe_job(void *job);
