// An OpenCL driver's API, with plain buffers and a queue of its own in anydev's context. Every
// OpenCL object starts with its driver's table of functions, so it needs no loader.
#include <string.h>

#include "cli/bench/api.h"
#include "cli/bench/give_up.h"

// Each with its place in that table. Objects are void pointers here.
#define FUNCTIONS(X)                                                                          \
  X(9, void *, clCreateCommandQueue, (void *, void *, uint64_t, int *))                       \
  X(14, void *, clCreateBuffer, (void *, uint64_t, size_t, void *, int *))                    \
  X(18, int, clReleaseMemObject, (void *))                                                    \
  X(26, void *, clCreateProgramWithSource,                                                    \
    (void *, unsigned, const char *const *, const size_t *, int *))                           \
  X(29, int, clReleaseProgram, (void *))                                                      \
  X(30, int, clBuildProgram, (void *, unsigned, void *const *, const char *, void *, void *)) \
  X(34, void *, clCreateKernel, (void *, const char *, int *))                                \
  X(37, int, clReleaseKernel, (void *))                                                       \
  X(38, int, clSetKernelArg, (void *, unsigned, size_t, const void *))                        \
  X(41, int, clWaitForEvents, (unsigned, void *const *))                                      \
  X(44, int, clReleaseEvent, (void *))                                                        \
  X(46, int, clFlush, (void *))                                                               \
  X(47, int, clFinish, (void *))                                                              \
  X(48, int, clEnqueueReadBuffer, (void *, void *, unsigned, size_t, size_t, void *, EVENTS)) \
  X(49, int, clEnqueueWriteBuffer,                                                            \
    (void *, void *, unsigned, size_t, size_t, const void *, EVENTS))                         \
  X(50, int, clEnqueueCopyBuffer, (void *, void *, void *, size_t, size_t, size_t, EVENTS))   \
  X(56, void *, clEnqueueMapBuffer,                                                           \
    (void *, void *, unsigned, uint64_t, size_t, size_t, EVENTS, int *))                      \
  X(58, int, clEnqueueUnmapMemObject, (void *, void *, void *, EVENTS))                       \
  X(59, int, clEnqueueNDRangeKernel,                                                          \
    (void *, void *, unsigned, const size_t *, const size_t *, const size_t *, EVENTS))       \
  X(102, int, clEnqueueFillBuffer, (void *, void *, const void *, size_t, size_t, size_t, EVENTS))

#define EVENTS unsigned, const void *, void *
#define NO_EVENTS 0, NULL, NULL

enum {
  BLOCKING = 1,
  MEM_READ_WRITE = 1,
  MEM_USE_HOST_PTR = 8,
  MEM_ALLOC_HOST_PTR = 16,
  MAP_READ_AND_WRITE = 3
};

#if __has_include(<CL/cl_icd.h>)
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#define CHECK_PLACE(place, result, name, parameters) \
  _Static_assert(offsetof(cl_icd_dispatch, name) == (place) * sizeof(void *), #name);
FUNCTIONS(CHECK_PLACE)
_Static_assert(MEM_READ_WRITE == CL_MEM_READ_WRITE, "CL_MEM_READ_WRITE");
_Static_assert(MEM_USE_HOST_PTR == CL_MEM_USE_HOST_PTR, "CL_MEM_USE_HOST_PTR");
_Static_assert(MEM_ALLOC_HOST_PTR == CL_MEM_ALLOC_HOST_PTR, "CL_MEM_ALLOC_HOST_PTR");
_Static_assert(MAP_READ_AND_WRITE == (CL_MAP_READ | CL_MAP_WRITE), "CL_MAP_READ | CL_MAP_WRITE");
#endif

extern const char bench_source[]; // kernels.cl, embedded by the build

struct opencl_api {
  struct api api;
  void *context, *device, *queue;
  void *transfer_ends[MAX_TRANSFERS];
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define POINTER(place, result, name, parameters) result(*name) parameters;
  FUNCTIONS(POINTER)
};

static struct opencl_api *self(struct api *api) {
  return (struct opencl_api *)api;
}

static void check(const char *call, int error) {
  if (error) give_up("the raw driver's %s gave error %d", call, error);
}

#define CALL(function, ...) check(#function, self(api)->function(__VA_ARGS__))
#define ENQUEUE(function, ...) CALL(function, self(api)->queue, __VA_ARGS__, NO_EVENTS)

static void flush(struct api *api) {
  CALL(clFlush, self(api)->queue);
}

static void finish(struct api *api) {
  CALL(clFinish, self(api)->queue);
}

// ---- Memory

static void *create_buffer(struct api *api, uint64_t flags, size_t size, void *existing) {
  int error;
  void *buffer = self(api)->clCreateBuffer(self(api)->context, flags, size, existing, &error);
  check("clCreateBuffer", error);
  return buffer;
}

static void *alloc(struct api *api, size_t size) {
  return create_buffer(api, MEM_READ_WRITE, size, NULL);
}

static void release(struct api *api, void *memory) {
  CALL(clReleaseMemObject, memory);
}

static struct resource map(struct api *api, void *buffer, size_t size) {
  int error;
  void *address = self(api)->clEnqueueMapBuffer(self(api)->queue, buffer, BLOCKING,
                                                MAP_READ_AND_WRITE, 0, size, NO_EVENTS, &error);
  check("clEnqueueMapBuffer", error);
  return (struct resource){address, buffer};
}

static struct resource pin(struct api *api, size_t size) {
  return map(api, create_buffer(api, MEM_READ_WRITE | MEM_ALLOC_HOST_PTR, size, NULL), size);
}

static struct resource adopt(struct api *api, void *address, size_t size) {
  return map(api, create_buffer(api, MEM_READ_WRITE | MEM_USE_HOST_PTR, size, address), size);
}

static void unpin(struct api *api, struct resource pinned) {
  ENQUEUE(clEnqueueUnmapMemObject, pinned.owner, pinned.handle);
  finish(api);
  release(api, pinned.owner);
}

// ---- Kernels

static struct resource build(struct api *api, const struct source *source) {
  int error;
  void *program = self(api)->clCreateProgramWithSource(self(api)->context, 1,
                                                       &(const char *){bench_source}, NULL, &error);
  check("clCreateProgramWithSource", error);
  CALL(clBuildProgram, program, 1, &self(api)->device, "", NULL, NULL);
  void *kernel = self(api)->clCreateKernel(program, source->name, &error);
  check("clCreateKernel", error);
  return (struct resource){kernel, program};
}

static void discard(struct api *api, struct resource kernel) {
  CALL(clReleaseKernel, kernel.handle);
  CALL(clReleaseProgram, kernel.owner);
}

// ---- Commands

static void launch(struct api *api, void *kernel, const anydev_range *range, const anydev_arg *args,
                   size_t arg_count) {
  for (unsigned i = 0; i < arg_count; i++) {
    bool is_buffer = args[i].kind == ANYDEV_ARG_POINTER;
    CALL(clSetKernelArg, kernel, i, is_buffer ? sizeof(void *) : args[i].size,
         is_buffer ? &args[i].data : args[i].data);
  }
  ENQUEUE(clEnqueueNDRangeKernel, kernel, range->dims, NULL, range->global,
          range->local[0] ? range->local : NULL);
}

static void copy(struct api *api, void *to, void *from, size_t size) {
  ENQUEUE(clEnqueueCopyBuffer, from, to, 0, 0, size);
}

static void fill(struct api *api, void *to, float value, size_t size) {
  ENQUEUE(clEnqueueFillBuffer, to, &value, sizeof value, 0, size);
}

// A blocking write promises only that the source may be reused.
static void write_memory(struct api *api, void *to, const void *from, size_t size) {
  ENQUEUE(clEnqueueWriteBuffer, to, BLOCKING, 0, size, from);
  finish(api);
}

static void read_memory(struct api *api, void *to, const void *from, size_t size) {
  ENQUEUE(clEnqueueReadBuffer, (void *)from, BLOCKING, 0, size, to);
}

static void start_transfer(struct api *api, const struct transfer *transfer) {
  void **end = &self(api)->transfer_ends[transfer->number];
  if (transfer->is_write) {
    CALL(clEnqueueWriteBuffer, self(api)->queue, transfer->memory, !BLOCKING, transfer->offset,
         transfer->size, transfer->host, 0, NULL, end);
  } else {
    CALL(clEnqueueReadBuffer, self(api)->queue, transfer->memory, !BLOCKING, transfer->offset,
         transfer->size, transfer->host, 0, NULL, end);
  }
  flush(api);
}

static void await_transfer(struct api *api, size_t number) {
  CALL(clWaitForEvents, 1, &self(api)->transfer_ends[number]);
  CALL(clReleaseEvent, self(api)->transfer_ends[number]);
}

struct api *api_of_opencl(const anydev_native_device *native) {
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
      .flush = flush,
      .sync = finish,
      .write = write_memory,
      .read = read_memory,
      .adopt = adopt,
      .disown = unpin,
      .start_transfer = start_transfer,
      .await_transfer = await_transfer,
  };
  struct opencl_api *created = must_malloc(sizeof *created);
  *created = (struct opencl_api){{.calls = &calls}, native->context, .device = native->device};
  void *const *table = *(void *const **)native->context;
#define TAKE(place, result, name, parameters) memcpy(&created->name, &table[place], sizeof *table);
  FUNCTIONS(TAKE)
  int error;
  created->queue = created->clCreateCommandQueue(created->context, created->device, 0, &error);
  check("clCreateCommandQueue", error);
  return &created->api;
}
