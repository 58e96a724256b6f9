// Makes the Nth request for a resource fail, and counts what is held.
//
// Host requests come from copies of the core and the CPU plugin that are linked from the same
// objects, with their calls to libc diverted to shortage.c. Calls to a plugin come from proxy.c.
#pragma once

#include <anydev/anydev.h>
#include <stdatomic.h>
#include <stdbool.h>

enum fault_source { FAULT_HOST, FAULT_PLUGIN };

struct fault {
  enum fault_source source;
  anydev_status status; // that a plugin's slot returns
  bool persists;        // every later request fails too
};

// The atomics order nothing: tests write them while the library is idle.
struct injector {
  struct fault fault;
  atomic_bool is_armed;
  atomic_long requests_left;             // before the one that fails
  _Atomic(const char *) culprit;         // the function that failed first, or NULL
  atomic_long allocations, mapped_bytes; // now held
  atomic_long requested_bytes;           // ever, of malloc and its like
};

extern ANYDEV_API struct injector injector;

static inline bool fault_strikes(enum fault_source source, const char *function) {
  if (!injector.is_armed || injector.fault.source != source) return false;
  long left = injector.requests_left--;
  if (left == 0) injector.culprit = function;
  return left == 0 || (left < 0 && injector.fault.persists);
}
