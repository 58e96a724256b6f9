// anydev's own API. It uses no shared memory, which on CUDA may be managed.
#include <string.h>

#include "bench_kernels.h"
#include "cli/bench/api.h"
#include "cli/bench/give_up.h"

struct anydev_api {
  struct api api;
  anydev_device *device;
  anydev_queue *queue;
  anydev_queue *recorder; // once there has been a graph
};

static struct anydev_api *self(struct api *api) {
  return (struct anydev_api *)api;
}

static void *alloc(struct api *api, size_t size) {
  void *memory;
  must(anydev_alloc(self(api)->device, ANYDEV_MEMORY_DEVICE, size, &memory));
  return memory;
}

static void release(struct api *api, void *memory) {
  (void)api;
  must(anydev_free(memory));
}

static struct resource pin(struct api *api, size_t size) {
  struct resource pinned = {0};
  must(anydev_alloc(self(api)->device, ANYDEV_MEMORY_HOST, size, &pinned.handle));
  return pinned;
}

static void unpin(struct api *api, struct resource pinned) {
  release(api, pinned.handle);
}

static struct resource build(struct api *api, const struct source *source) {
  anydev_device *device = self(api)->device;
  anydev_program *program;
  anydev_kernel *kernel;
  if (source->ptx && takes_ptx(device)) {
    must(anydev_program_create(device, ANYDEV_FORMAT_NATIVE, source->ptx, strlen(source->ptx), NULL,
                               &program));
  } else {
    must(anydev_program_create(device, OWN_KERNELS_FORMAT, bench_kernels, bench_kernels_size, NULL,
                               &program));
  }
  must(anydev_kernel_get(program, source->name, &kernel));
  return (struct resource){kernel, program};
}

static void discard(struct api *api, struct resource kernel) {
  (void)api;
  must(anydev_program_destroy(kernel.owner));
}

static void launch(struct api *api, void *kernel, const anydev_range *range, const anydev_arg *args,
                   size_t arg_count) {
  must(anydev_launch(self(api)->queue, kernel, range, args, arg_count));
}

static void copy(struct api *api, void *to, void *from, size_t size) {
  must(anydev_copy(self(api)->queue, to, from, size));
}

static void fill(struct api *api, void *to, float value, size_t size) {
  must(anydev_fill(self(api)->queue, to, &value, sizeof value, size));
}

static void finish(struct api *api) {
  must(anydev_queue_sync(self(api)->queue));
}

static void copy_and_wait(struct api *api, void *to, const void *from, size_t size) {
  must(anydev_copy(self(api)->queue, to, from, size));
  finish(api);
}

static anydev_queue *record_launches(struct api *api, const struct chain *chain) {
  if (!self(api)->recorder) must(anydev_queue_create(self(api)->device, 0, &self(api)->recorder));
  anydev_queue *queue = self(api)->recorder;
  must(anydev_graph_begin(queue));
  for (size_t i = 0; i < CHAIN_LENGTH; i++) {
    anydev_arg args[] = {ANYDEV_PTR(chain->memory), ANYDEV_VALUE(chain->values[i])};
    must(anydev_launch(queue, chain->kernel, &chain->range, args, COUNT_OF(args)));
  }
  return queue;
}

static void *record(struct api *api, const struct chain *chain) {
  anydev_graph *graph;
  must(anydev_graph_end(record_launches(api, chain), &graph));
  return graph;
}

static void update(struct api *api, void *graph, const struct chain *chain) {
  must(anydev_graph_update(record_launches(api, chain), graph));
}

static void replay(struct api *api, void *graph) {
  must(anydev_graph_launch(self(api)->queue, graph));
}

static void forget(struct api *api, void *graph) {
  (void)api;
  must(anydev_graph_destroy(graph));
}

bool takes_ptx(anydev_device *device) {
  anydev_native_device native = {.struct_size = sizeof native};
  return anydev_device_get_native(device, &native) == ANYDEV_OK && strcmp(native.api, "cuda") == 0;
}

struct api *api_of_anydev(anydev_device *device) {
  static const struct api_calls calls = {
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
      .record = record,
      .update = update,
      .replay = replay,
      .forget = forget,
      .write = copy_and_wait,
      .read = copy_and_wait,
  };
  struct anydev_api *created = must_malloc(sizeof *created);
  *created = (struct anydev_api){{"anydev", &calls}, device, .queue = anydev_default_queue(device)};
  if (!created->queue) give_up("%s", anydev_last_error());
  return &created->api;
}
