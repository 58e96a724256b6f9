// NVIDIA's driver API, with a stream of its own in anydev's context. Its kernels are CUDA C.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/library.h"
#include "cli/bench/api.h"
#include "cli/bench/cuda_calls.h"
#include "cli/bench/give_up.h"

#define CONSTANT(name, value) name = (value),
enum { CUDA_BENCH_CONSTANTS(CONSTANT) };
enum { BLOCK_SIZE = 256, MAX_PARAMS = 8 };

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define POINTER(name, parameters) cu_result(*name) parameters;
static struct {
  CUDA_BENCH_FUNCTIONS(POINTER)
  NVRTC_BENCH_FUNCTIONS(POINTER)
} cuda;

struct cuda_api {
  struct api api;
  struct api_calls calls;
  cu_context context;
  cu_stream stream;
  int device;
  cu_event transfer_ends[MAX_TRANSFERS];
};

static struct cuda_api *self(struct api *api) {
  return (struct cuda_api *)api;
}

static void check(const char *call, cu_result result) {
  if (result) give_up("the raw driver's %s gave error %u", call, result);
}

#define CALL(function, ...) check(#function, cuda.function(__VA_ARGS__))

static void *as_handle(cu_address address) {
  return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static void load_function(void *library, const char *name, void *slot) {
  os_function function = os_library_function(library, name);
  if (!function) give_up("the raw driver has no %s", name);
  memcpy(slot, &function, sizeof function);
}

#define LOAD(name, parameters) load_function(library, #name, &cuda.name);

static int attribute_of(struct api *api, unsigned attribute) {
  int value;
  CALL(cuDeviceGetAttribute, &value, attribute, self(api)->device);
  return value;
}

// The context is current for this API alone, so that anydev pays for having none.
static void enter(struct api *api) {
  CALL(cuCtxPushCurrent_v2, self(api)->context);
}

static void leave(struct api *api) {
  (void)api;
  CALL(cuCtxPopCurrent_v2, &(cu_context){NULL});
}

// ---- Memory

static void *alloc(struct api *api, size_t size) {
  (void)api;
  cu_address address;
  CALL(cuMemAlloc_v2, &address, size);
  return as_handle(address);
}

static void release(struct api *api, void *memory) {
  (void)api;
  CALL(cuMemFree_v2, (uintptr_t)memory);
}

static void *queue_alloc(struct api *api, size_t size) {
  cu_address address;
  CALL(cuMemAllocAsync, &address, size, self(api)->stream);
  return as_handle(address);
}

static void queue_free(struct api *api, void *memory) {
  CALL(cuMemFreeAsync, (uintptr_t)memory, self(api)->stream);
}

static struct resource pin(struct api *api, size_t size) {
  (void)api;
  struct resource pinned = {0};
  CALL(cuMemHostAlloc, &pinned.handle, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  return pinned;
}

static void unpin(struct api *api, struct resource pinned) {
  (void)api;
  CALL(cuMemFreeHost, pinned.handle);
}

static struct resource adopt(struct api *api, void *address, size_t size) {
  (void)api;
  CALL(cuMemHostRegister_v2, address, size, CU_MEMHOSTREGISTER_PORTABLE);
  return (struct resource){address, NULL};
}

static void disown(struct api *api, struct resource adopted) {
  (void)api;
  CALL(cuMemHostUnregister, adopted.handle);
}

// ---- Kernels

// One that the plugin has loaded comes first, since it suits the driver.
static bool load_compiler(void) {
  static const char *const names[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"};
  void *library = NULL;
  for (size_t i = 0; !library && i < 2 * COUNT_OF(names); i++) {
    const char *name = names[i % COUNT_OF(names)];
    if (i < COUNT_OF(names) && !os_library_if_loaded(name)) continue;
    library = os_library_open(name, &(const char *){NULL});
  }
  if (!library) return false;
  NVRTC_BENCH_FUNCTIONS(LOAD)
  return true;
}

static bool can_build(const struct source *source) {
  return source->ptx || cuda.nvrtcCreateProgram || load_compiler();
}

static char *compile(struct api *api, const char *text) {
  char architecture[48];
  snprintf(architecture, sizeof architecture, "-arch=sm_%d%d",
           attribute_of(api, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
           attribute_of(api, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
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

static struct resource build(struct api *api, const struct source *source) {
  char *cubin = source->ptx ? NULL : compile(api, source->cuda_c);
  char log[1024] = "";
  unsigned options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, as_handle(sizeof log)};
  cu_module module;
  cu_result result =
      cuda.cuModuleLoadDataEx(&module, cubin ? cubin : source->ptx, 2, options, values);
  free(cubin);
  if (result) give_up("the raw driver's cuModuleLoadDataEx gave error %u: %s", result, log);
  cu_function function;
  CALL(cuModuleGetFunction, &function, module, source->name);
  return (struct resource){function, module};
}

static void discard(struct api *api, struct resource kernel) {
  (void)api;
  CALL(cuModuleUnload, kernel.owner);
}

// ---- Commands

static void launch(struct api *api, void *kernel, const anydev_range *range, const anydev_arg *args,
                   size_t arg_count) {
  assert(arg_count <= MAX_PARAMS);
  void *params[MAX_PARAMS];
  for (size_t i = 0; i < arg_count; i++) {
    params[i] = (void *)(args[i].kind == ANYDEV_ARG_POINTER ? &args[i].data : args[i].data);
  }
  unsigned width = range->local[0] ? (unsigned)range->local[0] : BLOCK_SIZE;
  unsigned height = range->dims > 1 ? (unsigned)range->local[1] : 1;
  unsigned rows = range->dims > 1 ? (unsigned)range->global[1] / height : 1;
  CALL(cuLaunchKernel, kernel, (unsigned)range->global[0] / width, rows, 1, width, height, 1, 0,
       self(api)->stream, params, NULL);
}

static void copy(struct api *api, void *to, void *from, size_t size) {
  CALL(cuMemcpyAsync, (uintptr_t)to, (uintptr_t)from, size, self(api)->stream);
}

static void fill(struct api *api, void *to, float value, size_t size) {
  unsigned word;
  memcpy(&word, &value, sizeof word);
  CALL(cuMemsetD32Async, (uintptr_t)to, word, size / sizeof word, self(api)->stream);
}

static void finish(struct api *api) {
  CALL(cuStreamSynchronize, self(api)->stream);
}

// From pageable memory, cuMemcpy may return with its last piece still on the default stream.
static void copy_and_wait(struct api *api, void *to, const void *from, size_t size) {
  (void)api;
  CALL(cuMemcpy, (uintptr_t)to, (uintptr_t)from, size);
  CALL(cuStreamSynchronize, NULL);
}

// ---- Graphs

struct CUDA_KERNEL_NODE_PARAMS_st {
  cu_function function;
  unsigned blocks[3], threads[3], shared_bytes;
  void **params, **extra;
};

struct graph {
  cu_graph source;
  cu_executable executable;
  cu_node nodes[CHAIN_LENGTH];
};

// The range is one block.
static cu_grid grid_of(const struct chain *chain, size_t index, void *params[2]) {
  params[0] = (void *)&chain->memory;
  params[1] = (void *)&chain->values[index];
  return (cu_grid){
      chain->kernel, {1, 1, 1}, {(unsigned)chain->range.global[0], 1, 1}, .params = params};
}

static void *record(struct api *api, const struct chain *chain) {
  (void)api;
  struct graph *graph = must_malloc(sizeof *graph);
  CALL(cuGraphCreate, &graph->source, 0);
  for (size_t i = 0; i < CHAIN_LENGTH; i++) {
    void *params[2];
    cu_grid grid = grid_of(chain, i, params);
    cu_node *node = &graph->nodes[i];
    CALL(cuGraphAddKernelNode, node, graph->source, i ? node - 1 : NULL, i ? 1 : 0, &grid);
  }
  CALL(cuGraphInstantiateWithFlags, &graph->executable, graph->source, 0);
  return graph;
}

static void update(struct api *api, void *handle, const struct chain *chain) {
  (void)api;
  struct graph *graph = handle;
  for (size_t i = 0; i < CHAIN_LENGTH; i += UPDATE_STRIDE) {
    void *params[2];
    cu_grid grid = grid_of(chain, i, params);
    CALL(cuGraphExecKernelNodeSetParams, graph->executable, graph->nodes[i], &grid);
  }
}

static void replay(struct api *api, void *graph) {
  CALL(cuGraphLaunch, ((struct graph *)graph)->executable, self(api)->stream);
}

static void forget(struct api *api, void *handle) {
  (void)api;
  struct graph *graph = handle;
  CALL(cuGraphExecDestroy, graph->executable);
  CALL(cuGraphDestroy, graph->source);
  free(graph);
}

static void start_transfer(struct api *api, const struct transfer *transfer) {
  cu_address ends[] = {(uintptr_t)transfer->host, (uintptr_t)transfer->memory + transfer->offset};
  CALL(cuMemcpyAsync, ends[transfer->is_write], ends[!transfer->is_write], transfer->size,
       self(api)->stream);
  cu_event *end = &self(api)->transfer_ends[transfer->number];
  if (!*end) CALL(cuEventCreate, end, CU_EVENT_DISABLE_TIMING);
  CALL(cuEventRecord, *end, self(api)->stream);
}

static void await_transfer(struct api *api, size_t number) {
  CALL(cuEventSynchronize, self(api)->transfer_ends[number]);
}

static const struct api_calls calls = {
    .enter = enter,
    .leave = leave,
    .alloc = alloc,
    .free = release,
    .queue_alloc = queue_alloc,
    .queue_free = queue_free,
    .pin = pin,
    .unpin = unpin,
    .can_build = can_build,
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
    .adopt = adopt,
    .disown = disown,
    .start_transfer = start_transfer,
    .await_transfer = await_transfer,
};

struct api *api_of_cuda(const anydev_native_device *native) {
  // Any other library than the one that the plugin has loaded would not know its context.
  const char *name = "libcuda.so.1";
  void *library = os_library_if_loaded(name) ? os_library_open(name, &(const char *){NULL}) : NULL;
  if (!library) return NULL;
  CUDA_BENCH_FUNCTIONS(LOAD)
  struct cuda_api *created = must_malloc(sizeof *created);
  *created = (struct cuda_api){
      {.calls = &created->calls}, calls, native->context, .device = (int)native->ordinal};
  struct api *api = &created->api;
  if (!attribute_of(api, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)) {
    created->calls.queue_alloc = NULL;
  }
  enter(api);
  CALL(cuStreamCreate, &created->stream, CU_STREAM_NON_BLOCKING);
  leave(api);
  return api;
}
