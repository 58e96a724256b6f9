// One way to reach a device: through anydev, or through its driver alone. Work is written once
// against this table, so that each side does the same. A call that fails ends the process.
#ifndef ANYDEV_CLI_BENCH_SIDE_H
#define ANYDEV_CLI_BENCH_SIDE_H

#include <anydev/anydev.h>
#include <stdbool.h>

// One kernel in each language. Those that take PTX prefer it.
struct source {
  const char *name;
  const char *opencl_c;
  const char *cuda_c;
  const char *ptx;
};

// A handle for the side's own calls, and whatever else it needs to release it.
struct resource {
  void *handle;
  void *owner;
};

struct side {
  char name[64];
  const struct side_calls *calls;
};

struct side_calls {
  // The other calls come between these two. Either may be NULL.
  void (*enter)(struct side *side);
  void (*leave)(struct side *side);

  void *(*alloc)(struct side *side, size_t size);
  void (*free)(struct side *side, void *memory);
  void *(*queue_alloc)(struct side *side, size_t size); // NULL if there is no such thing
  void (*queue_free)(struct side *side, void *memory);
  struct resource (*pin)(struct side *side, size_t size); // its handle is a host address
  void (*unpin)(struct side *side, struct resource pinned);

  struct resource (*build)(struct side *side, const struct source *source);
  void (*discard)(struct side *side, struct resource kernel);

  // These queue work. A pointer argument is a result of `alloc`.
  void (*launch)(struct side *side, void *kernel, const anydev_range *range, const anydev_arg *args,
                 size_t arg_count);
  void (*copy)(struct side *side, void *to, void *from, size_t size);
  void (*fill)(struct side *side, void *to, float value, size_t size);
  void (*flush)(struct side *side); // NULL if work starts unasked
  void (*sync)(struct side *side);

  // These need an idle queue, and have finished when they return.
  void (*write)(struct side *side, void *to, const void *from, size_t size);
  void (*read)(struct side *side, void *to, void *from, size_t size);
};

// A side is one block from malloc, and its queue lasts as long as the process. The raw ones are
// NULL if the driver cannot be reached.
struct side *side_of_anydev(anydev_device *device);
struct side *side_of_cuda(const anydev_native_device *native);
struct side *side_of_opencl(const anydev_native_device *native);

bool takes_ptx(anydev_device *device);

static inline void side_enter(struct side *side) {
  if (side->calls->enter) side->calls->enter(side);
}

static inline void side_leave(struct side *side) {
  if (side->calls->leave) side->calls->leave(side);
}

#endif
