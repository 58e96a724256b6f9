// A record of where the time and the memory went, in Chrome's trace event format, which Perfetto
// opens. Any thread may add to it, with any lock held. Nothing here changes the last error.
#pragma once

#include <stdatomic.h>

#include "anydev/plugin.h"
#include "base/macros.h"
#include "base/os/clock.h"

struct setting;

// Set by start-up before there is any device, and cleared if the file fails. A hint that orders
// nothing: it is read again under the trace's lock.
extern __attribute__((visibility("hidden"))) atomic_bool trace_is_enabled;

static inline bool trace_is_on(void) {
  return UNLIKELY(atomic_load_explicit(&trace_is_enabled, memory_order_relaxed));
}

// `setting` is NULL for no trace.
anydev_status trace_start(const struct setting *setting);

// Writes what is buffered, and from then on every event as it comes.
void trace_at_exit(void);

void trace_at_fork(anydev_plugin_fork_stage stage);

// Differs between a process and the child that it forks. Never 0.
unsigned trace_generation(void);

// ---- Slices

// Only the name and the times are required.
struct trace_slice {
  const char *name;
  const char *subject; // follows the name
  uint64_t begin_ns, end_ns;
  const char *device;
  const char *unit; // of the amount
  uint64_t amount;
  const char *note;
  uint64_t flow; // an arrow leads from a thread's slice to the queue's that has the same number
};

// A queue's row, which starts zeroed. Under the trace's lock.
struct trace_track {
  unsigned id;
  unsigned generation; // in which it was last named
};

// On the calling thread's track, where slices must nest.
void trace_add_slice(const struct trace_slice *slice);

void trace_add_queue_slice(struct trace_track *track, const anydev_device_info *device,
                           uint64_t queue_number, const struct trace_slice *slice);

// A call that takes time stands between these two. The arguments after the first initialise a
// slice, and are evaluated only for a trace.
static inline uint64_t trace_begin(void) {
  return trace_is_on() ? os_now_ns() : 0;
}

#define TRACE_END(began, ...)                                                                \
  (UNLIKELY(began) ? trace_add_slice(&(struct trace_slice){__VA_ARGS__, .begin_ns = (began), \
                                                           .end_ns = os_now_ns()})           \
                   : (void)0)

// ---- Counters

enum trace_counter { TRACE_LIVE, TRACE_RESERVED, TRACE_COUNTER_COUNT };

// A device's, which start zeroed. Under the trace's lock.
struct trace_counters {
  uint64_t bytes[TRACE_COUNTER_COUNT];
};

void trace_count(struct trace_counters *counters, const char *device, enum trace_counter counter,
                 int64_t change);
