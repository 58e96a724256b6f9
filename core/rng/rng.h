// An engine, and what its parts share. All of core/rng reaches devices through the public API.
#ifndef ANYDEV_CORE_RNG_RNG_H
#define ANYDEV_CORE_RNG_RNG_H

#include <stdatomic.h>

#include "anydev/rng.h"
#include "base/list.h"
#include "base/os/lock.h"
#include "core/common/error.h"
#include "core/rng/stream.h"

// How a device gets its values.
enum route { BY_HOST_FUNCTIONS, BY_OPENCL_C, BY_COPIES };

// MT19937's state where its kernel leaves it, so that the host never has to wait for it or follow
// it.
struct resident_twister {
  uint32_t *states;   // two, on the device
  uint32_t current;   // which of them
  bool is_in_step;    // with the engine, but for `discard`
  uint32_t discard;   // words skipped since
  anydev_event *last; // of the work that uses it, or NULL
  uint32_t *jumps;    // on the device: the terms for 1, 2, 3... segments
  size_t jump_count;
};

struct anydev_rng {
  anydev_device *device;
  enum route route;
  bool is_default;
  struct list link; // among all engines

  os_mutex lock; // guards the rest
  uint64_t lead; // the next value is this many words beyond `stream`
  struct stream stream;
  struct resident_twister twister;
};

// ---- rng.c

// Sets the message, which is the library's own if it has no device to give handles for.
anydev_status fail_null_in_rng(const char *function, const char *what);

// These take the lock for granted.
void rng_advance(anydev_rng *rng, uint64_t words);
void rng_catch_up(anydev_rng *rng); // makes `lead` 0

// ---- per_device.c: what is kept for each device, for good

struct rng_kernel {
  anydev_program *program;
  anydev_kernel *kernel; // NULL if work-groups are too narrow for MT19937, which is then copied
  size_t width;          // of its work-groups
};

struct rng_device {
  // Each is set once by exchange, which releases it. Threads that race destroy their own.
  _Atomic(struct rng_kernel *) kernels[ENGINE_COUNT][OUTPUT_COUNT];
  _Atomic(anydev_rng *) defaults[ENGINE_COUNT];
};

anydev_status rng_device_get(const anydev_device *device, struct rng_device **kept);
enum route route_for(const anydev_device *device);
anydev_status rng_kernel_get(const anydev_rng *rng, enum output output, struct rng_kernel **kernel);

// ---- generate.c

// Checks the handles and the memory, and submits the order.
anydev_status rng_generate(const char *function, anydev_queue *queue, anydev_rng *rng,
                           const struct order *order);

// ---- resident.c

enum { MAX_SEGMENTS = 256 }; // in one launch

// Orders the queue after the state's last use, brings the state into step, and provides the jumps
// for this many segments.
anydev_status resident_prepare(anydev_queue *queue, anydev_rng *rng, size_t segments);

// Follows whatever was submitted after resident_prepare.
anydev_status resident_mark(anydev_queue *queue, struct resident_twister *twister);

void resident_skip(struct resident_twister *twister, uint64_t words);
void resident_free(struct resident_twister *twister);

#endif
