// A Level Zero driver for tests, loaded by the real loader through ZE_ENABLE_ALT_DRIVERS. It is not
// hardware: it runs SPIR-V by handing it to PoCL. It takes every liberty that the specification
// allows a GPU, and prints "violation" and fails a call that the specification does not allow.
// It hides device memory from the host, refuses to free what a queued command could reach, checks
// each stype, wraps its timer and counts leaks.
//
//   ZE_TEST_API            the minor version of the API that it presents (default 3); it has global
//                          offsets from 7 on, and runs regular lists from 9 on
//   ZE_TEST_DEVICES        how many it has (default 1); the second is another model, without
//                          fp64, images, atomics in host memory or concurrent shared memory
//   ZE_TEST_FEATURES       if set, it lists all its extensions, with float atomics and sub-groups
//   ZE_TEST_INTEGRATED     if set, its devices use the host's memory
//   ZE_TEST_TIMER_BITS     how many its timestamps have (default 32)
//   ZE_TEST_USABLE_MEMORY  if set, it has the usable-memory extension
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
  DRIVER_MEMORY_BYTES = 512 << 20,
  DRIVER_MAX_ALLOC_BYTES = 64 << 20, // without the extension that relaxes it
  DRIVER_MAX_ARG_BYTES = 1024,
  DRIVER_HEAVY_GROUP_SIZE = 24, // the limit of a kernel whose name starts with "heavy"
  DRIVER_TICKS_PER_SECOND = 12000048,
};

// Exported as `driver_control`.
struct driver_control {
  atomic_bool is_held; // a wait with a timeout finds nothing done
  atomic_bool is_lost; // the first device
  atomic_bool refuses_residency;
  _Atomic uint64_t timestamps[2]; // the last two, before they are cut to 32 bits

  atomic_long violations, live_objects, live_bytes, resident_bytes;
  atomic_long launches, region_copies, lists_closed, lists_run;
  atomic_long events_created, barriers, list_syncs, new_inits, spirv_builds;
};
