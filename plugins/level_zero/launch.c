// Launching a kernel, which Level Zero wants as a group size and a count of groups.
#include "level_zero/level_zero.h"

static anydev_status set_arg(const anydev_plugin_device *device, ze_kernel_handle_t kernel,
                             uint32_t index, const anydev_plugin_arg *arg) {
  if (arg->kind != ANYDEV_ARG_POINTER) {
    return CALL(device, zeKernelSetArgumentValue, kernel, index, arg->size, arg->value);
  }
  return CALL(device, zeKernelSetArgumentValue, kernel, index, sizeof(void *),
              arg->memory.address ? &arg->memory.address : NULL);
}

// There are no partial groups, so a size must divide its dimension.
static anydev_status choose_group(const anydev_plugin_device *device, ze_kernel_handle_t kernel,
                                  const anydev_range *range, uint32_t group[3]) {
  uint32_t asked[3];
  for (int i = 0; i < 3; i++) {
    size_t global = range->global[i];
    group[i] = (uint32_t)range->local[i];
    // The question takes 32 bits. Beyond them, ask about a power of two that divides the size.
    size_t divisor = (global | 1U << 30) & -(global | 1U << 30);
    asked[i] = (uint32_t)(global <= UINT32_MAX ? global : divisor);
  }
  if (group[0]) return ANYDEV_OK;
  TRY(CALL(device, zeKernelSuggestGroupSize, kernel, asked[0], asked[1], asked[2], &group[0],
           &group[1], &group[2]));
  for (int i = 0; i < 3; i++) {
    if (group[i] == 0 || range->global[i] % group[i] != 0) group[i] = 1;
  }
  return ANYDEV_OK;
}

static anydev_status append(anydev_plugin_queue *queue, ze_kernel_handle_t kernel,
                            const anydev_range *range, const anydev_plugin_arg *args,
                            size_t arg_count) {
  const anydev_plugin_device *device = queue->device;
  // First, since local memory limits the size of a group.
  for (uint32_t i = 0; i < arg_count; i++) {
    TRY(set_arg(device, kernel, i, &args[i]));
  }
  uint32_t group[3];
  TRY(choose_group(device, kernel, range, group));
  const uint32_t limits[3] = {device->compute.maxGroupCountX, device->compute.maxGroupCountY,
                              device->compute.maxGroupCountZ};
  uint32_t counts[3];
  for (int i = 0; i < 3; i++) {
    size_t count = range->global[i] / group[i];
    if (count > limits[i]) {
      return fail(ANYDEV_ERROR_TOO_LARGE, "dimension %d has %zu work-groups; the device allows %u",
                  i, count, limits[i]);
    }
    counts[i] = (uint32_t)count;
  }
  TRY(CALL(device, zeKernelSetGroupSize, kernel, group[0], group[1], group[2]));
  ze_group_count_t groups = {counts[0], counts[1], counts[2]};
  list_enter(queue);
  return list_leave(queue, CALL(device, zeCommandListAppendLaunchKernel, queue->list, kernel,
                                &groups, NULL, 0, NULL));
}

anydev_status level_zero_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                anydev_plugin_kernel *kernel, const anydev_range *range,
                                const anydev_plugin_arg *args, size_t arg_count) {
  (void)device;
  if (kernel->takes_images) return fail_images();
  pthread_mutex_lock(&kernel->lock);
  anydev_status status = append(queue, kernel->handle, range, args, arg_count);
  pthread_mutex_unlock(&kernel->lock);
  return status;
}
