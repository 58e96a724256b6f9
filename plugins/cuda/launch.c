// Launching a kernel: a work-group is a block, and local memory is dynamic shared memory.
#include "formats/cuda_code.h"
#include "formats/cuda_geometry.h"
#include "plugins/cuda/backend.h"

enum { WARP_SIZE = 32, PREFERRED_BLOCK_SIZE = 256 };

struct launch {
  const anydev_plugin_queue *queue;
  const anydev_plugin_kernel *kernel;
  size_t block[3];
  size_t blocks[3];
  size_t shared_bytes;
  struct cuda_geometry geometry;
  uint32_t *local_offsets;
  void **params; // the address of each value
};

// ---- The shape

// There are no partial groups, so the size must divide its dimension. Whole warps come first.
static size_t choose_extent(size_t global, size_t limit) {
  if (global <= limit) return global;
  for (size_t size = limit - limit % WARP_SIZE; size > 0; size -= WARP_SIZE) {
    if (global % size == 0) return size;
  }
  return largest_divisor(global, limit);
}

static void choose_shape(struct launch *launch, const anydev_range *range) {
  size_t room = MIN(PREFERRED_BLOCK_SIZE, launch->kernel->max_block_size);
  for (int i = 0; i < 3; i++) {
    launch->block[i] = launch->blocks[i] = 1;
    if (range->global[i] == 1) continue; // divisions would show in the cost of a launch
    size_t extent = range->local[i];
    if (!extent) {
      extent = choose_extent(range->global[i], MIN(room, launch->queue->device->max_block[i]));
      room /= extent;
    }
    launch->block[i] = extent;
    launch->blocks[i] = range->global[i] / extent;
  }
}

static inline cu_result call_driver(struct launch *launch, const size_t grid[3]) {
  const size_t *block = launch->block;
  return launch->queue->device->api.cuLaunchKernel(
      launch->kernel->function, (unsigned)grid[0], (unsigned)grid[1], (unsigned)grid[2],
      (unsigned)block[0], (unsigned)block[1], (unsigned)block[2], (unsigned)launch->shared_bytes,
      launch->queue->stream, launch->params, NULL);
}

// Pushing and popping the context would add 2% to a launch. When none is current, recent drivers
// take the stream's. Nothing promises that, so a refusal is followed by the long way.
static cu_result submit(struct launch *launch, const size_t grid[3]) {
  const anydev_plugin_device *device = launch->queue->device;
  cu_context current = NULL;
  device->api.cuCtxGetCurrent(&current);
  if (current == device->context) return call_driver(launch, grid);
  if (!current) {
    cu_result result = call_driver(launch, grid);
    if (result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_INVALID_HANDLE) return result;
  }
  if (!context_push(device)) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  return context_pop(device, call_driver(launch, grid));
}

static inline anydev_status launch_grid(struct launch *launch, const size_t grid[3]) {
  const anydev_plugin_kernel *kernel = launch->kernel;
  if (launch->shared_bytes > kernel->max_dynamic_bytes) {
    return fail(
        ANYDEV_ERROR_TOO_LARGE,
        "kernel \"%s\" is given %zu bytes of local memory, padding included; it can have %zu",
        kernel->name, launch->shared_bytes, kernel->max_dynamic_bytes);
  }
  return cuda_check(&launch->queue->device->api, "cuLaunchKernel", submit(launch, grid));
}

static void *value_of(const anydev_plugin_arg *arg) {
  return arg->kind == ANYDEV_ARG_POINTER ? (void *)&arg->memory.address : (void *)arg->value;
}

// ---- OpenCL C

// Steps to the next grid, like an odometer. Returns false after the last.
static bool advance(struct launch *launch) {
  uint64_t *first = launch->geometry.first_group;
  for (int i = 0; i < 3; i++) {
    first[i] += launch->queue->device->max_grid[i];
    if (first[i] < launch->blocks[i]) return true;
    first[i] = 0;
  }
  return false;
}

static anydev_status launch_opencl(struct launch *launch, const anydev_range *range,
                                   const anydev_plugin_arg *args, size_t arg_count) {
  for (size_t i = 0; i < arg_count; i++) {
    launch->params[i] = value_of(&args[i]);
    if (args[i].kind != ANYDEV_ARG_LOCAL) continue;
    size_t offset = round_up(launch->shared_bytes, CUDA_LOCAL_ALIGNMENT);
    launch->local_offsets[i] = (uint32_t)offset;
    launch->params[i] = &launch->local_offsets[i];
    launch->shared_bytes = offset + args[i].size;
  }
  launch->geometry = (struct cuda_geometry){
      .global_size = {range->global[0], range->global[1], range->global[2]}, .dims = range->dims};
  launch->params[arg_count] = &launch->geometry;
  const size_t *blocks = launch->blocks;
  const size_t *most = launch->queue->device->max_grid;
  if (blocks[0] <= most[0] && blocks[1] <= most[1] && blocks[2] <= most[2]) {
    return launch_grid(launch, blocks);
  }
  do {
    size_t grid[3];
    for (int i = 0; i < 3; i++) {
      grid[i] = MIN(blocks[i] - launch->geometry.first_group[i], most[i]);
    }
    TRY(launch_grid(launch, grid));
  } while (advance(launch));
  return ANYDEV_OK;
}

// ---- CUDA C, PTX and cubin

// Their code tells a parameter's size, but not whether it is a pointer.
static anydev_status check_args(const anydev_plugin_kernel *kernel, const anydev_plugin_arg *args,
                                size_t count) {
  bool is_known = kernel->param_count != ANYDEV_UNKNOWN_COUNT;
  if (is_known && count != kernel->param_count) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "kernel \"%s\" takes %zu arguments, not %zu",
                kernel->name, kernel->param_count, count);
  }
  for (size_t i = 0; i < count; i++) {
    if (args[i].kind == ANYDEV_ARG_LOCAL) {
      return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                  "kernel \"%s\" argument %zu is local memory, which a CUDA kernel takes only "
                  "once, after its parameters",
                  kernel->name, i);
    }
    size_t size = args[i].kind == ANYDEV_ARG_POINTER ? sizeof(void *) : args[i].size;
    if (!is_known || size == kernel->param_sizes[i]) continue;
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "kernel \"%s\" argument %zu is %zu bytes, the kernel takes %zu", kernel->name, i,
                size, kernel->param_sizes[i]);
  }
  return ANYDEV_OK;
}

static anydev_status launch_cuda(struct launch *launch, const anydev_plugin_arg *args,
                                 size_t arg_count) {
  if (arg_count && args[arg_count - 1].kind == ANYDEV_ARG_LOCAL) {
    launch->shared_bytes = args[--arg_count].size;
  }
  TRY(check_args(launch->kernel, args, arg_count));
  for (size_t i = 0; i < arg_count; i++) {
    launch->params[i] = value_of(&args[i]);
  }
  // The kernel reads blockIdx itself, so the range cannot be split.
  const size_t *limits = launch->queue->device->max_grid;
  for (int i = 0; i < 3; i++) {
    if (launch->blocks[i] <= limits[i]) continue;
    return fail(ANYDEV_ERROR_TOO_LARGE,
                "kernel \"%s\" has %zu work-groups in dimension %d; a grid holds %zu",
                launch->kernel->name, launch->blocks[i], i, limits[i]);
  }
  return launch_grid(launch, launch->blocks);
}

anydev_status cuda_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          anydev_plugin_kernel *kernel, const anydev_range *range,
                          const anydev_plugin_arg *args, size_t arg_count) {
  (void)device;
  struct launch launch; // not cleared, and with no more room than it needs: this is a hot path
  launch.queue = queue;
  launch.kernel = kernel;
  launch.shared_bytes = 0;
  launch.params = __builtin_alloca((arg_count + 1) * sizeof(void *));
  launch.local_offsets = __builtin_alloca((arg_count + 1) * sizeof(uint32_t));
  choose_shape(&launch, range);
  return kernel->is_opencl ? launch_opencl(&launch, range, args, arg_count)
                           : launch_cuda(&launch, args, arg_count);
}
