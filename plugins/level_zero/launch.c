// Launching a kernel, which Level Zero wants as a group size and a count of groups.
#include "plugins/common/split.h"
#include "plugins/level_zero/level_zero.h"

// Intel's driver aligns each local argument for its type, and gives them whole KiB together.
enum { WIDEST_ALIGNMENT = 128, LOCAL_GRANULE = 1024 };

// ---- Limits

static anydev_status check_args(const anydev_plugin_device *device,
                                const anydev_plugin_kernel *kernel, const anydev_plugin_arg *args,
                                size_t arg_count) {
  size_t arg_bytes = 0;
  size_t local_bytes = 0;
  for (size_t i = 0; i < arg_count; i++) {
    arg_bytes += args[i].kind == ANYDEV_ARG_VALUE ? args[i].size : sizeof(void *);
    if (args[i].kind != ANYDEV_ARG_LOCAL) continue;
    local_bytes = round_up(local_bytes, WIDEST_ALIGNMENT) + args[i].size;
  }
  if (device->max_arg_bytes && arg_bytes > device->max_arg_bytes) {
    return fail(ANYDEV_ERROR_TOO_LARGE,
                "kernel \"%s\" has %zu bytes of arguments; the device allows %u, so pass large "
                "values in memory",
                kernel->name, arg_bytes, device->max_arg_bytes);
  }
  local_bytes = round_up(local_bytes, LOCAL_GRANULE) + kernel->local_bytes;
  if (local_bytes <= device->compute.maxSharedLocalMemory) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_TOO_LARGE,
              "kernel \"%s\" needs %zu bytes of local memory, padding included; the device has %u",
              kernel->name, local_bytes, device->compute.maxSharedLocalMemory);
}

// The driver gives a kernel its global sizes and ids in 32 bits, and cuts larger ones without a
// word.
static anydev_status check_range(const anydev_plugin_launch *launch) {
  const char *name = launch->kernel->name;
  for (int i = 0; i < 3; i++) {
    size_t size = launch->range.global[i];
    if (size > UINT32_MAX) {
      return fail(ANYDEV_ERROR_TOO_LARGE,
                  "kernel \"%s\" has %zu work-items in dimension %d; Level Zero allows %u", name,
                  size, i, UINT32_MAX);
    }
    if (launch->offset[i] + size - 1 > UINT32_MAX) {
      return fail(ANYDEV_ERROR_TOO_LARGE,
                  "kernel \"%s\" has ids up to %zu in dimension %d; Level Zero allows %u", name,
                  launch->offset[i] + size - 1, i, UINT32_MAX);
    }
  }
  return ANYDEV_OK;
}

static anydev_status count_groups(const anydev_plugin_device *device, const anydev_range *range,
                                  const uint32_t group[3], ze_group_count_t *groups) {
  const uint32_t limits[3] = {device->compute.maxGroupCountX, device->compute.maxGroupCountY,
                              device->compute.maxGroupCountZ};
  uint32_t counts[3];
  for (int i = 0; i < 3; i++) {
    counts[i] = (uint32_t)range->global[i] / group[i];
    if (counts[i] <= limits[i]) continue;
    return fail(ANYDEV_ERROR_TOO_LARGE, "dimension %d has %u work-groups; the device allows %u", i,
                counts[i], limits[i]);
  }
  *groups = (ze_group_count_t){counts[0], counts[1], counts[2]};
  return ANYDEV_OK;
}

// ---- Under the kernel's lock

static anydev_status set_arg(anydev_plugin_device *device, ze_kernel_handle_t kernel,
                             uint32_t index, const anydev_plugin_arg *arg) {
  if (arg->kind == ANYDEV_ARG_IMAGE || arg->kind == ANYDEV_ARG_SAMPLER) {
    return image_set_arg(device, kernel, index, arg);
  }
  if (arg->kind != ANYDEV_ARG_POINTER) {
    return CALL(device, zeKernelSetArgumentValue, kernel, index, arg->size, arg->value);
  }
  return CALL(device, zeKernelSetArgumentValue, kernel, index, sizeof(void *),
              arg->memory.address ? &arg->memory.address : NULL);
}

// There are no partial groups, so a size must divide its dimension. The driver's suggestion can be
// above the kernel's own limit.
static anydev_status choose_group(const anydev_plugin_device *device,
                                  const anydev_plugin_kernel *kernel, const anydev_range *range,
                                  uint32_t group[3]) {
  const size_t *global = range->global;
  for (int i = 0; i < 3; i++) {
    group[i] = (uint32_t)range->local[i];
  }
  if (group[0]) return ANYDEV_OK;
  TRY(CALL(device, zeKernelSuggestGroupSize, kernel->handle, (uint32_t)global[0],
           (uint32_t)global[1], (uint32_t)global[2], &group[0], &group[1], &group[2]));
  size_t chosen[3];
  choose_dividing_group(global, (size_t[]){group[0], group[1], group[2]}, kernel->max_group_size,
                        chosen);
  for (int i = 0; i < 3; i++) {
    group[i] = (uint32_t)chosen[i];
  }
  return ANYDEV_OK;
}

static anydev_status set_offset(const anydev_plugin_device *device, anydev_plugin_kernel *kernel,
                                const size_t offset[3]) {
  if (!kernel->has_set_offset && !has_offset(offset)) return ANYDEV_OK;
  TRY(CALL(device, zeKernelSetGlobalOffsetExp, kernel->handle, (uint32_t)offset[0],
           (uint32_t)offset[1], (uint32_t)offset[2]));
  kernel->has_set_offset = has_offset(offset);
  return ANYDEV_OK;
}

static anydev_status append_piece(anydev_plugin_queue *queue, anydev_plugin_kernel *kernel,
                                  const struct grid *grid) {
  const anydev_plugin_device *device = queue->device;
  uint32_t group[3];
  ze_group_count_t groups;
  TRY(choose_group(device, kernel, &grid->range, group));
  TRY(count_groups(device, &grid->range, group, &groups));
  TRY(CALL(device, zeKernelSetGroupSize, kernel->handle, group[0], group[1], group[2]));
  TRY(set_offset(device, kernel, grid->offset));
  list_enter(queue);
  return list_leave(queue, CALL(device, zeCommandListAppendLaunchKernel, queue->list,
                                kernel->handle, &groups, NULL, 0, NULL));
}

static anydev_status append(anydev_plugin_queue *queue, anydev_plugin_kernel *kernel,
                            const anydev_plugin_launch *launch) {
  assert(os_holds_lock(&kernel->lock));
  // First, since local memory limits the size of a group.
  for (uint32_t i = 0; i < launch->arg_count; i++) {
    TRY(set_arg(queue->device, kernel->handle, i, &launch->args[i]));
  }
  struct split split =
      kernel->may_split ? split_launch(launch, kernel->max_group_size, 3) : split_nothing(launch);
  for (unsigned i = 0; i < split.count; i++) {
    TRY(append_piece(queue, kernel, &split.pieces[i]));
  }
  return ANYDEV_OK;
}

// ---- Slots

anydev_status level_zero_launch_offset(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                       const anydev_plugin_launch *launch) {
  if (!device->has_offsets && has_offset(launch->offset)) {
    return fail(ANYDEV_ERROR_UNSUPPORTED,
                "a global offset needs " ZE_GLOBAL_OFFSET_EXP_NAME ", which the driver lacks");
  }
  anydev_plugin_kernel *kernel = launch->kernel;
  const anydev_range *range = &launch->range;
  TRY(check_range(launch));
  TRY(check_args(device, kernel, launch->args, launch->arg_count));
  if (range->dims > 1 && range->global[range->dims - 1] == 1) {
    TRY(kernel_with_work_dim(kernel, range->dims, &kernel));
  }
  os_lock(&kernel->lock);
  anydev_status status = append(queue, kernel, launch);
  os_unlock(&kernel->lock);
  return status;
}

anydev_status level_zero_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                anydev_plugin_kernel *kernel, const anydev_range *range,
                                const anydev_plugin_arg *args, size_t arg_count) {
  anydev_plugin_launch launch = launch_from_zero(kernel, range, args, arg_count);
  return level_zero_launch_offset(device, queue, &launch);
}
