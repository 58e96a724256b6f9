// The side that calls NVIDIA's driver, with a stream of its own in anydev's context. Its kernels
// are CUDA C.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "cli/bench/cuda_calls.h"
#include "cli/bench/session.h"

#define CONSTANT(name, value) name = (value),
enum { CUDA_CONSTANTS(CONSTANT) CUDA_BENCH_CONSTANTS(CONSTANT) };
enum { BLOCK_SIZE = 256, MAX_PARAMS = 8 };

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define POINTER(name, parameters) cu_result(*name) parameters;
static struct {
  CUDA_FUNCTIONS(POINTER)
  CUDA_BENCH_FUNCTIONS(POINTER)
  NVRTC_FUNCTIONS(POINTER)
} api;

struct cuda_side {
  struct side side;
  struct side_calls calls;
  cu_context context;
  cu_stream stream;
  int device;
};

static struct cuda_side *self(struct side *side) {
  return (struct cuda_side *)side;
}

static void check(const char *call, cu_result result) {
  if (result != CUDA_SUCCESS) give_up("the raw driver's %s gave error %u", call, result);
}

#define CALL(function, ...) check(#function, api.function(__VA_ARGS__))

static void *as_handle(cu_address address) {
  return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static void load_function(void *library, const char *name, void *slot) {
  void *function = dlsym(library, name);
  if (!function) give_up("%s", dlerror());
  memcpy(slot, &function, sizeof function);
}

#define LOAD(name, parameters) load_function(library, #name, &api.name);

static int attribute_of(struct side *side, unsigned attribute) {
  int value;
  CALL(cuDeviceGetAttribute, &value, attribute, self(side)->device);
  return value;
}

// The context is current for this side alone, so that anydev pays for having none.
static void enter(struct side *side) {
  CALL(cuCtxPushCurrent_v2, self(side)->context);
}

static void leave(struct side *side) {
  (void)side;
  CALL(cuCtxPopCurrent_v2, &(cu_context){NULL});
}

// ---- Memory

static void *alloc(struct side *side, size_t size) {
  (void)side;
  cu_address address;
  CALL(cuMemAlloc_v2, &address, size);
  return as_handle(address);
}

static void release(struct side *side, void *memory) {
  (void)side;
  CALL(cuMemFree_v2, (uintptr_t)memory);
}

static void *queue_alloc(struct side *side, size_t size) {
  cu_address address;
  CALL(cuMemAllocAsync, &address, size, self(side)->stream);
  return as_handle(address);
}

static void queue_free(struct side *side, void *memory) {
  CALL(cuMemFreeAsync, (uintptr_t)memory, self(side)->stream);
}

static struct resource pin(struct side *side, size_t size) {
  (void)side;
  struct resource pinned = {0};
  CALL(cuMemHostAlloc, &pinned.handle, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  return pinned;
}

static void unpin(struct side *side, struct resource pinned) {
  (void)side;
  CALL(cuMemFreeHost, pinned.handle);
}

// ---- Kernels

// The one that the plugin has loaded comes first, so that both sides have the same compiler.
static void load_compiler(void) {
  static const char *const names[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"};
  void *library = NULL;
  for (size_t i = 0; !library && i < 2 * COUNT_OF(names); i++) {
    library =
        dlopen(names[i % COUNT_OF(names)], RTLD_NOW | (i < COUNT_OF(names) ? RTLD_NOLOAD : 0));
  }
  if (!library) give_up("the raw driver needs NVRTC: %s", dlerror());
  NVRTC_FUNCTIONS(LOAD)
}

static char *compile(struct side *side, const char *text) {
  if (!api.nvrtcCreateProgram) load_compiler();
  char architecture[48];
  snprintf(architecture, sizeof architecture, "-arch=sm_%d%d",
           attribute_of(side, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
           attribute_of(side, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  nvrtc_program program;
  size_t size;
  CALL(nvrtcCreateProgram, &program, text, "bench.cu", 0, NULL, NULL);
  CALL(nvrtcCompileProgram, program, 1, (const char *[]){architecture});
  CALL(nvrtcGetCUBINSize, program, &size);
  char *cubin = must_malloc(size);
  CALL(nvrtcGetCUBIN, program, cubin);
  CALL(nvrtcDestroyProgram, &program);
  return cubin;
}

static struct resource build(struct side *side, const struct source *source) {
  char *cubin = source->ptx ? NULL : compile(side, source->cuda_c);
  char log[1024] = "";
  unsigned options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, as_handle(sizeof log)};
  cu_module module;
  cu_result result =
      api.cuModuleLoadDataEx(&module, cubin ? cubin : source->ptx, 2, options, values);
  free(cubin);
  if (result) give_up("the raw driver's cuModuleLoadDataEx gave error %u: %s", result, log);
  cu_function function;
  CALL(cuModuleGetFunction, &function, module, source->name);
  return (struct resource){function, module};
}

static void discard(struct side *side, struct resource kernel) {
  (void)side;
  CALL(cuModuleUnload, kernel.owner);
}

// ---- Commands

static void launch(struct side *side, void *kernel, const anydev_range *range,
                   const anydev_arg *args, size_t arg_count) {
  void *params[MAX_PARAMS];
  for (size_t i = 0; i < arg_count; i++) {
    params[i] = (void *)(args[i].kind == ANYDEV_ARG_POINTER ? &args[i].data : args[i].data);
  }
  unsigned width = range->local[0] ? (unsigned)range->local[0] : BLOCK_SIZE;
  unsigned height = range->dims > 1 ? (unsigned)range->local[1] : 1;
  unsigned rows = range->dims > 1 ? (unsigned)range->global[1] / height : 1;
  CALL(cuLaunchKernel, kernel, (unsigned)range->global[0] / width, rows, 1, width, height, 1, 0,
       self(side)->stream, params, NULL);
}

static void copy(struct side *side, void *to, void *from, size_t size) {
  CALL(cuMemcpyAsync, (uintptr_t)to, (uintptr_t)from, size, self(side)->stream);
}

static void fill(struct side *side, void *to, float value, size_t size) {
  unsigned word;
  memcpy(&word, &value, sizeof word);
  CALL(cuMemsetD32Async, (uintptr_t)to, word, size / sizeof word, self(side)->stream);
}

static void finish(struct side *side) {
  CALL(cuStreamSynchronize, self(side)->stream);
}

// From pageable memory, cuMemcpy may return with its last piece still on the default stream.
static void write_memory(struct side *side, void *to, const void *from, size_t size) {
  (void)side;
  CALL(cuMemcpy, (uintptr_t)to, (uintptr_t)from, size);
  CALL(cuStreamSynchronize, NULL);
}

static void read_memory(struct side *side, void *to, void *from, size_t size) {
  write_memory(side, to, from, size);
}

static const struct side_calls calls = {
    .enter = enter,
    .leave = leave,
    .alloc = alloc,
    .free = release,
    .queue_alloc = queue_alloc,
    .queue_free = queue_free,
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

struct side *side_of_cuda(const anydev_native_device *native) {
  // Any other library than the one that the plugin has loaded would not know its context.
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (!library) return NULL;
  CUDA_FUNCTIONS(LOAD)
  CUDA_BENCH_FUNCTIONS(LOAD)
  struct cuda_side *created = must_malloc(sizeof *created);
  *created = (struct cuda_side){
      {.calls = &created->calls}, calls, native->context, .device = (int)native->ordinal};
  struct side *side = &created->side;
  if (!attribute_of(side, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)) {
    created->calls.queue_alloc = NULL;
  }
  enter(side);
  CALL(cuStreamCreate, &created->stream, CU_STREAM_NON_BLOCKING);
  leave(side);
  return side;
}
