// An API by which to reach a device: anydev's, or its driver's alone. Work is written once against
// this table, so that it is the same through each. A call that fails ends the process.
#pragma once

#include <anydev/anydev.h>
#include <stdbool.h>

// One kernel in each language. Its OpenCL C is in kernels.cl. Those that take PTX prefer it.
struct source {
  const char *name;
  const char *cuda_c;
  const char *ptx;
};

// A handle for the API's own calls, and whatever else it needs to release it.
struct resource {
  void *handle;
  void *owner;
};

// Launches that differ only in their value. The kernel takes the memory and that.
enum { CHAIN_LENGTH = 300, UPDATE_STRIDE = 5 };
struct chain {
  void *kernel;
  anydev_range range;
  void *memory;
  uint32_t values[CHAIN_LENGTH];
};

enum { MAX_TRANSFERS = 4 };

// Between the host and a part of a result of `alloc`.
struct transfer {
  void *memory;
  size_t offset;
  void *host;
  size_t size;
  bool is_write; // to the device
  size_t number; // below MAX_TRANSFERS, and free again once it has been awaited
};

struct api {
  char name[64];
  const struct api_calls *calls;
};

struct api_calls {
  // The other calls come between these two. Either may be NULL.
  void (*enter)(struct api *api);
  void (*leave)(struct api *api);

  void *(*alloc)(struct api *api, size_t size);
  void (*free)(struct api *api, void *memory);
  void *(*queue_alloc)(struct api *api, size_t size); // NULL if there is no such thing
  void (*queue_free)(struct api *api, void *memory);
  struct resource (*pin)(struct api *api, size_t size); // its handle is a host address
  void (*unpin)(struct api *api, struct resource pinned);

  bool (*can_build)(const struct source *source); // NULL if it always can
  struct resource (*build)(struct api *api, const struct source *source);
  void (*discard)(struct api *api, struct resource kernel);

  // These queue work. A pointer argument is a result of `alloc`.
  void (*launch)(struct api *api, void *kernel, const anydev_range *range, const anydev_arg *args,
                 size_t arg_count);
  void (*copy)(struct api *api, void *to, void *from, size_t size);
  void (*fill)(struct api *api, void *to, float value, size_t size);
  void (*flush)(struct api *api); // NULL if work starts unasked
  void (*sync)(struct api *api);

  // All NULL if there are no graphs. An update brings new values at multiples of UPDATE_STRIDE.
  void *(*record)(struct api *api, const struct chain *chain);
  void (*update)(struct api *api, void *graph, const struct chain *chain);
  void (*replay)(struct api *api, void *graph);
  void (*forget)(struct api *api, void *graph);

  // These need an idle queue, and have finished when they return.
  void (*write)(struct api *api, void *to, const void *from, size_t size);
  void (*read)(struct api *api, void *to, const void *from, size_t size);

  // Only the raw APIs have these. The first two pin and unpin memory that exists.
  struct resource (*adopt)(struct api *api, void *address, size_t size);
  void (*disown)(struct api *api, struct resource adopted);
  void (*start_transfer)(struct api *api, const struct transfer *transfer);
  void (*await_transfer)(struct api *api, size_t number);
};

// An API is one block from malloc, and its queue lasts as long as the process. The raw ones are
// NULL if the driver cannot be reached.
struct api *api_of_anydev(anydev_device *device);
struct api *api_of_cuda(const anydev_native_device *native);
struct api *api_of_opencl(const anydev_native_device *native);

bool takes_ptx(anydev_device *device);

static inline void api_enter(struct api *api) {
  if (api->calls->enter) api->calls->enter(api);
}

static inline void api_leave(struct api *api) {
  if (api->calls->leave) api->calls->leave(api);
}
