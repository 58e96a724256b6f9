// The side that goes through anydev. It uses no shared memory, which on CUDA may be managed.
#include <string.h>

#include "cli/bench/session.h"

struct anydev_side {
  struct side side;
  anydev_device *device;
  anydev_queue *queue;
};

static struct anydev_side *self(struct side *side) {
  return (struct anydev_side *)side;
}

static void *alloc(struct side *side, size_t size) {
  void *memory;
  must(anydev_alloc(self(side)->device, ANYDEV_MEMORY_DEVICE, size, &memory));
  return memory;
}

static void release(struct side *side, void *memory) {
  (void)side;
  must(anydev_free(memory));
}

static struct resource pin(struct side *side, size_t size) {
  struct resource pinned = {0};
  must(anydev_alloc(self(side)->device, ANYDEV_MEMORY_HOST, size, &pinned.handle));
  return pinned;
}

static void unpin(struct side *side, struct resource pinned) {
  release(side, pinned.handle);
}

static struct resource build(struct side *side, const struct source *source) {
  anydev_device *device = self(side)->device;
  bool is_ptx = source->ptx && takes_ptx(device);
  const char *text = is_ptx ? source->ptx : source->opencl_c;
  anydev_program *program;
  anydev_kernel *kernel;
  must(anydev_program_create(device, is_ptx ? ANYDEV_FORMAT_NATIVE : ANYDEV_FORMAT_OPENCL_C, text,
                             strlen(text), NULL, &program));
  must(anydev_kernel_get(program, source->name, &kernel));
  return (struct resource){kernel, program};
}

static void discard(struct side *side, struct resource kernel) {
  (void)side;
  must(anydev_program_destroy(kernel.owner));
}

static void launch(struct side *side, void *kernel, const anydev_range *range,
                   const anydev_arg *args, size_t arg_count) {
  must(anydev_launch(self(side)->queue, kernel, range, args, arg_count));
}

static void copy(struct side *side, void *to, void *from, size_t size) {
  must(anydev_copy(self(side)->queue, to, from, size));
}

static void fill(struct side *side, void *to, float value, size_t size) {
  must(anydev_fill(self(side)->queue, to, &value, sizeof value, size));
}

static void finish(struct side *side) {
  must(anydev_queue_sync(self(side)->queue));
}

static void write_memory(struct side *side, void *to, const void *from, size_t size) {
  must(anydev_copy(self(side)->queue, to, from, size));
  finish(side);
}

static void read_memory(struct side *side, void *to, void *from, size_t size) {
  write_memory(side, to, from, size);
}

bool takes_ptx(anydev_device *device) {
  anydev_native_device native = {.struct_size = sizeof native};
  return anydev_device_get_native(device, &native) == ANYDEV_OK && strcmp(native.api, "cuda") == 0;
}

struct side *side_of_anydev(anydev_device *device) {
  static const struct side_calls calls = {
      .alloc = alloc,
      .free = release,
      .pin = pin,
      .unpin = unpin,
      .build = build,
      .discard = discard,
      .launch = launch,
      .copy = copy,
      .fill = fill,
      .sync = finish,
      .write = write_memory,
      .read = read_memory,
  };
  struct anydev_side *created = must_malloc(sizeof *created);
  *created = (struct anydev_side){{"anydev", &calls}, device, anydev_default_queue(device)};
  if (!created->queue) give_up("%s", anydev_last_error());
  return &created->side;
}
