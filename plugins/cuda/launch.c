// From a launch to the grids that the driver runs, as formats/cuda_geometry.h describes them. Local
// memory is dynamic shared memory.
#include <string.h>

#include "formats/cuda_code.h"
#include "formats/cuda_geometry.h"
#include "plugins/cuda/backend.h"

enum { WARP_SIZE = 32, PREFERRED_BLOCK_SIZE = 256 };
#define MOST_FLAT_ITEMS ((size_t)1 << 31)
#define MOST_BLOCKS_IN_X ((size_t)1 << 22) // of up to 2^10 threads

// Unrolled, so that a launch's sizes can stay in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define EACH_DIMENSION(i) _Pragma("GCC unroll 3") for (int i = 0; (i) < 3; (i)++)

struct launch {
  const anydev_plugin_device *device;
  const anydev_plugin_kernel *kernel;
  const anydev_range *range;
  const size_t *offset;
  grid_receiver receive;
  void *context;

  bool is_flat;
  size_t group[3];  // its size, as the kernel sees it
  size_t groups[3]; // in the whole range
  cu_grid *grid;
  struct cuda_geometry *geometry;
};

// ---- The shape

// Groups that divide the range may fill no block. Looking for them takes long, too.
static bool is_better_flat(const struct launch *launch, size_t block_size) {
  const size_t *global = launch->range->global;
  size_t dims = global[2] > 1 ? 3 : global[1] > 1 ? 2 : 1;
  return dims <= launch->kernel->flat_dims && global[0] % PREFERRED_BLOCK_SIZE != 0 &&
         global[0] * global[1] * global[2] > block_size;
}

// There are no partial groups, so the size must divide its dimension. Whole warps come first.
static size_t choose_extent(size_t global, size_t limit) {
  if (global <= limit) return global;
  for (size_t size = limit - limit % WARP_SIZE; size > 0; size -= WARP_SIZE) {
    if (global % size == 0) return size;
  }
  return largest_divisor(global, limit);
}

static size_t preferred_block_size(const struct launch *launch) {
  return MIN(PREFERRED_BLOCK_SIZE, launch->kernel->max_block_size);
}

static void choose_shape(struct launch *launch) {
  const anydev_range *range = launch->range;
  size_t room = preferred_block_size(launch);
  launch->is_flat = !range->local[0] && is_better_flat(launch, room);
  EACH_DIMENSION (i) {
    launch->group[i] = 1;
    launch->groups[i] = range->global[i];
    if (launch->is_flat || range->global[i] == 1) continue; // divisions show in a launch's cost
    size_t extent = range->local[i];
    if (!extent) {
      extent = choose_extent(range->global[i], MIN(room, launch->device->max_block[i]));
      room /= extent;
    }
    launch->group[i] = extent;
    launch->groups[i] /= extent;
  }
}

static void lay_out_groups(struct launch *launch, const size_t groups[3]) {
  EACH_DIMENSION (i) {
    launch->grid->blocks[i] = (unsigned)groups[i];
    launch->grid->threads[i] = (unsigned)launch->group[i];
  }
}

// Rounding up errs by less than 2^bits in 2^(31 + bits), which no number below 2^31 brings to
// light.
static struct cuda_reciprocal reciprocal_of(size_t divisor) {
  uint32_t bits = divisor > 1 ? 64 - (uint32_t)__builtin_clzll(divisor - 1) : 0;
  return (struct cuda_reciprocal){(uint32_t)(((uint64_t)1 << (31 + bits)) / divisor + 1),
                                  31 + bits};
}

static void lay_out_flat(struct launch *launch, const size_t items[3]) {
  unsigned last = (unsigned)(items[0] * items[1] * items[2] - 1);
  unsigned threads = (unsigned)preferred_block_size(launch);
  memcpy(launch->grid->blocks, (unsigned[]){last / threads + 1, 1, 1}, sizeof launch->grid->blocks);
  memcpy(launch->grid->threads, (unsigned[]){threads, 1, 1}, sizeof launch->grid->threads);
  struct cuda_geometry *geometry = launch->geometry;
  geometry->last_thread = last;
  geometry->width = geometry->height = (struct cuda_reciprocal){0};
  if (items[1] > 1 || items[2] > 1) geometry->width = reciprocal_of(items[0]);
  if (items[2] > 1) geometry->height = reciprocal_of(items[1]);
}

// The groups that one grid of OpenCL C takes. A flat one has whole rows and planes, or part of one.
static size_t most_groups(const struct launch *launch, int dimension) {
  if (!launch->is_flat) return dimension ? launch->device->max_grid[dimension] : MOST_BLOCKS_IN_X;
  size_t most = MOST_FLAT_ITEMS;
  for (int i = 0; i < dimension; i++) {
    most = MAX(most / launch->groups[i], 1);
  }
  return most;
}

// ---- Arguments

static void *value_of(const anydev_plugin_arg *arg) {
  return arg->kind == ANYDEV_ARG_POINTER ? (void *)&arg->memory.address : (void *)arg->value;
}

static anydev_status set_shared_bytes(struct launch *launch, size_t bytes) {
  const anydev_plugin_kernel *kernel = launch->kernel;
  launch->grid->shared_bytes = (unsigned)bytes;
  if (bytes <= kernel->max_dynamic_bytes) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_TOO_LARGE,
              "kernel \"%s\" is given %zu bytes of local memory, padding included; it can have %zu",
              kernel->name, bytes, kernel->max_dynamic_bytes);
}

// ---- OpenCL C

// Steps to the next grid, like an odometer. Returns false after the last.
static bool advance(struct launch *launch, const size_t groups[3]) {
  uint64_t *first = launch->geometry->first_group;
  EACH_DIMENSION (i) {
    first[i] += groups[i];
    if (first[i] < launch->groups[i]) return true;
    first[i] = 0;
  }
  return false;
}

static anydev_status cover_range(struct launch *launch) {
  struct cuda_geometry *geometry = launch->geometry;
  const size_t *global = launch->range->global;
  *geometry = (struct cuda_geometry){.global_size = {global[0], global[1], global[2]},
                                     .dims = launch->range->dims,
                                     .last_thread = CUDA_NOT_FLAT};
  size_t groups[3];
  do {
    EACH_DIMENSION (i) {
      groups[i] = launch->groups[i] - geometry->first_group[i];
      if (groups[i] > 1) groups[i] = MIN(groups[i], most_groups(launch, i));
      geometry->first_id[i] = geometry->first_group[i] * launch->group[i];
      if (launch->offset) geometry->first_id[i] += launch->offset[i];
    }
    if (launch->is_flat) {
      lay_out_flat(launch, groups);
    } else {
      lay_out_groups(launch, groups);
    }
    TRY(launch->receive(launch->context, launch->grid));
  } while (advance(launch, groups));
  return ANYDEV_OK;
}

static anydev_status launch_opencl(struct launch *launch, const anydev_plugin_arg *args,
                                   size_t arg_count, uint32_t *local_offsets) {
  void **params = launch->grid->params;
  size_t shared_bytes = 0;
  for (size_t i = 0; i < arg_count; i++) {
    params[i] = value_of(&args[i]);
    if (args[i].kind != ANYDEV_ARG_LOCAL) continue;
    shared_bytes = round_up(shared_bytes, CUDA_LOCAL_ALIGNMENT);
    local_offsets[i] = (uint32_t)shared_bytes;
    params[i] = &local_offsets[i];
    shared_bytes += args[i].size;
  }
  params[arg_count] = launch->geometry;
  TRY(set_shared_bytes(launch, shared_bytes));
  return cover_range(launch);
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
  bool has_local = arg_count && args[arg_count - 1].kind == ANYDEV_ARG_LOCAL;
  TRY(set_shared_bytes(launch, has_local ? args[--arg_count].size : 0));
  TRY(check_args(launch->kernel, args, arg_count));
  for (size_t i = 0; i < arg_count; i++) {
    launch->grid->params[i] = value_of(&args[i]);
  }
  // The kernel reads blockIdx itself, so the range cannot be split.
  const size_t *limits = launch->device->max_grid;
  EACH_DIMENSION (i) {
    if (launch->groups[i] <= limits[i]) continue;
    return fail(ANYDEV_ERROR_TOO_LARGE,
                "kernel \"%s\" has %zu work-groups in dimension %d; a grid holds %zu",
                launch->kernel->name, launch->groups[i], i, limits[i]);
  }
  lay_out_groups(launch, launch->groups);
  return launch->receive(launch->context, launch->grid);
}

// ---- Either

// `offset` is NULL for none.
static ALWAYS_INLINE anydev_status make_grids(const anydev_plugin_device *device,
                                              const anydev_plugin_kernel *kernel,
                                              const anydev_range *range, const size_t *offset,
                                              const anydev_plugin_arg *args, size_t arg_count,
                                              grid_receiver receive, void *context) {
  // Neither is cleared, and there is no more room than it needs: this is a hot path.
  cu_grid grid;
  struct cuda_geometry geometry;
  grid.function = kernel->function;
  grid.params = __builtin_alloca((arg_count + 1) * sizeof(void *));
  grid.extra = NULL;
  struct launch launch = {device,  kernel,  range,         offset,
                          receive, context, .grid = &grid, .geometry = &geometry};
  choose_shape(&launch);
  if (!kernel->is_opencl) return launch_cuda(&launch, args, arg_count);
  uint32_t *local_offsets = __builtin_alloca((arg_count + 1) * sizeof(uint32_t));
  return launch_opencl(&launch, args, arg_count, local_offsets);
}

static anydev_status refuse_offset(const anydev_plugin_kernel *kernel) {
  return fail(ANYDEV_ERROR_UNSUPPORTED, "kernel \"%s\" cannot have a global offset: %s",
              kernel->name,
              kernel->is_opencl
                  ? "an earlier version of anydev compiled it, so build it again from its source"
                  : "it is not OpenCL C, so pass the offset as an argument");
}

anydev_status for_each_grid(const anydev_plugin_device *device, const anydev_plugin_launch *launch,
                            grid_receiver receive, void *context) {
  const size_t *offset = launch->offset;
  if (has_offset(offset) && !launch->kernel->takes_offset) {
    return refuse_offset(launch->kernel);
  }
  return make_grids(device, launch->kernel, &launch->range, offset, launch->args, launch->arg_count,
                    receive, context);
}

// ---- Submitting

static cu_result call_driver(const anydev_plugin_queue *queue, const cu_grid *grid) {
  return queue->device->api.cuLaunchKernel(
      grid->function, grid->blocks[0], grid->blocks[1], grid->blocks[2], grid->threads[0],
      grid->threads[1], grid->threads[2], grid->shared_bytes, queue->stream, grid->params, NULL);
}

// Pushing and popping the context would add 2% to a launch. When none is current, recent drivers
// take the stream's. Nothing promises that, so a refusal is followed by the long way.
static cu_result submit(const anydev_plugin_queue *queue, const cu_grid *grid) {
  const anydev_plugin_device *device = queue->device;
  cu_context current = NULL;
  device->api.cuCtxGetCurrent(&current);
  if (!current || current == device->context) {
    cu_result result = call_driver(queue, grid);
    bool is_refused = result == CUDA_ERROR_INVALID_CONTEXT || result == CUDA_ERROR_INVALID_HANDLE;
    if (current || !is_refused) return result;
  }
  if (!context_push(device)) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  return context_pop(device, call_driver(queue, grid));
}

anydev_status submit_grid(void *queue, const cu_grid *grid) {
  return cuda_check(&((anydev_plugin_queue *)queue)->device->api, "cuLaunchKernel",
                    submit(queue, grid));
}

ONE_FRAME HOT_PATH anydev_status cuda_launch(anydev_plugin_device *device,
                                             anydev_plugin_queue *queue,
                                             anydev_plugin_kernel *kernel,
                                             const anydev_range *range,
                                             const anydev_plugin_arg *args, size_t arg_count) {
  return make_grids(device, kernel, range, NULL, args, arg_count, submit_grid, queue);
}

anydev_status cuda_launch_offset(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                 const anydev_plugin_launch *launch) {
  return for_each_grid(device, launch, submit_grid, queue);
}
