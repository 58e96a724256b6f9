// From a launch to the grids that the driver runs, as formats/grid_geometry.h describes them. Local
// memory is dynamic shared memory.
#include <string.h>

#include "plugins/common/grids.h"
#include "plugins/common/streams/arguments.h"
#include "plugins/cuda/backend.h"

struct launch {
  const anydev_plugin_device *device;
  const anydev_plugin_kernel *kernel;
  grid_receiver receive;
  void *context;
  cu_grid *grid;
  struct grids *grids;
};

static anydev_status give_grid(const struct launch *launch) {
  memcpy(launch->grid->blocks, launch->grids->blocks, sizeof launch->grid->blocks);
  memcpy(launch->grid->threads, launch->grids->threads, sizeof launch->grid->threads);
  return launch->receive(launch->context, launch->grid);
}

// ---- Arguments

static anydev_status set_shared_bytes(struct launch *launch, size_t bytes) {
  const anydev_plugin_kernel *kernel = launch->kernel;
  launch->grid->shared_bytes = (unsigned)bytes;
  return check_shared_bytes(kernel->name, bytes, kernel->max_dynamic_bytes);
}

// ---- OpenCL C

static anydev_status launch_opencl(struct launch *launch, const anydev_plugin_arg *args,
                                   size_t arg_count, uint32_t *local_offsets) {
  void **params = launch->grid->params;
  params[arg_count] = &launch->grids->geometry;
  TRY(set_shared_bytes(launch, list_params(args, arg_count, params, local_offsets)));
  do {
    grids_lay_out(launch->grids);
    TRY(give_grid(launch));
  } while (grids_advance(launch->grids));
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
  bool has_local = arg_count && args[arg_count - 1].kind == ANYDEV_ARG_LOCAL;
  TRY(set_shared_bytes(launch, has_local ? args[--arg_count].size : 0));
  TRY(check_args(launch->kernel, args, arg_count));
  for (size_t i = 0; i < arg_count; i++) {
    launch->grid->params[i] = value_of(&args[i]);
  }
  // The kernel reads blockIdx itself, so the range cannot be split.
  const size_t *limits = launch->device->max_grid;
  EACH_DIMENSION (i) {
    if (launch->grids->groups[i] <= limits[i]) continue;
    return fail(ANYDEV_ERROR_TOO_LARGE,
                "kernel \"%s\" has %zu work-groups in dimension %d; a grid holds %zu",
                launch->kernel->name, launch->grids->groups[i], i, limits[i]);
  }
  grids_lay_out_groups(launch->grids, launch->grids->groups);
  return give_grid(launch);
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
  struct grids grids;
  grid.function = kernel->function;
  grid.params = __builtin_alloca((arg_count + 1) * sizeof(void *));
  grid.extra = NULL;
  struct launch launch = {device, kernel, receive, context, &grid, &grids};
  struct grid_limits limits = {device->max_block, device->max_grid, kernel->max_block_size,
                               kernel->flat_dims, false};
  grids_start(&grids, limits, range, offset);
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
  if (!current || current == device->own.context) {
    cu_result result = call_driver(queue, grid);
    bool is_refused = result == CUDA_ERROR_INVALID_CONTEXT || result == CUDA_ERROR_INVALID_HANDLE;
    if (current || !is_refused) return result;
  }
  if (context_push(device) < 0) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  return context_pop(device, 0, call_driver(queue, grid));
}

anydev_status submit_grid(void *queue, const cu_grid *grid) {
  return cuda_check(&((anydev_plugin_queue *)queue)->device->api, "cuLaunchKernel",
                    submit(queue, grid));
}

ONE_FRAME HOT_PATH anydev_status gpu_launch(anydev_plugin_device *device,
                                            anydev_plugin_queue *queue,
                                            anydev_plugin_kernel *kernel, const anydev_range *range,
                                            const anydev_plugin_arg *args, size_t arg_count) {
  return make_grids(device, kernel, range, NULL, args, arg_count, submit_grid, queue);
}

anydev_status gpu_launch_offset(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                const anydev_plugin_launch *launch) {
  return for_each_grid(device, launch, submit_grid, queue);
}
