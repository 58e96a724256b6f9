// The limits of a launch that the core does not know. Few drivers check them.
#include <inttypes.h>
#include <string.h>

#include "plugins/opencl/opencl.h"

enum { LARGEST_FILL_PATTERN = 128 };

#define too_large(...) fail(ANYDEV_ERROR_TOO_LARGE, __VA_ARGS__)

void limits_read(anydev_plugin_device *device, const anydev_device_info *listed) {
  struct limits *limits = &device->limits;
  *limits = (struct limits){.address_bits = 64,
                            .constant_args = UINT32_MAX,
                            .parameter_bytes = SIZE_MAX,
                            .constant_bytes = UINT64_MAX};
#define READ(key, field) \
  device->api.clGetDeviceInfo(device->id, key, sizeof limits->field, &limits->field, NULL)
  READ(CL_DEVICE_ADDRESS_BITS, address_bits);
  // PoCL states the least that OpenCL allows for these two, and on a processor has no limit.
  if (!device->pocl || !device->is_cpu) {
    READ(CL_DEVICE_MAX_CONSTANT_ARGS, constant_args);
    READ(CL_DEVICE_MAX_PARAMETER_SIZE, parameter_bytes);
  }
  READ(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, constant_bytes);
  // OpenCL has no query for this. Drivers count groups in 32 bits, and Oclgrind lists them all.
  limits->groups = strcmp(listed->driver, "Oclgrind") == 0 ? 1 << 26 : UINT32_MAX;
  // Mesa 22 aborts on a global size that needs more than 32 bits.
  bool is_narrow = limits->address_bits < 64 || strcmp(listed->driver, "rusticl") == 0;
  limits->global_size = is_narrow ? UINT32_MAX : UINT64_MAX;
  limits->offset = limits->last_id = limits->global_size;
  // NVIDIA's driver adds the local id to the offset as an int.
  if (strcmp(listed->driver, "NVIDIA CUDA") == 0)
    limits->offset = INT32_MAX - listed->max_group_size;
  for (int i = 0; i < 3; i++) {
    limits->group_dims[i] = listed->max_group_dims[i];
  }
  limits->view_alignment = MAX(listed->arg_alignment, LARGEST_FILL_PATTERN);
}

// ---- The range

static bool has_room_for_ids(const struct limits *limits, size_t offset, size_t global) {
  return offset <= limits->offset && offset + global - 1 <= limits->last_id;
}

static anydev_status check_offset(const struct limits *limits, const anydev_plugin_launch *launch) {
  for (unsigned i = 0; i < 3; i++) {
    size_t offset = launch->offset[i];
    if (!offset || has_room_for_ids(limits, offset, launch->range.global[i])) continue;
    return too_large("offset[%u] is %zu; the driver allows %" PRIu64 ", and ids up to %" PRIu64, i,
                     offset, limits->offset, limits->last_id);
  }
  return ANYDEV_OK;
}

bool limits_allow_split(const struct limits *limits, const anydev_plugin_launch *launch) {
  const size_t *global = launch->range.global;
  for (unsigned i = 0; i < 3; i++) {
    if (!has_room_for_ids(limits, launch->offset[i] + global[i], 1)) return false;
  }
  return global[0] * global[1] * global[2] <= limits->groups;
}

static anydev_status check_range(const struct limits *limits, const anydev_plugin_kernel *kernel,
                                 anydev_range *range) {
  uint64_t items = (uint64_t)range->global[0] * range->global[1] * range->global[2];
  if (items <= limits->groups) return ANYDEV_OK;
  for (unsigned i = 0; i < 3; i++) {
    if (range->global[i] <= limits->global_size) continue;
    return too_large("global[%u] is %zu; the driver allows %" PRIu64, i, range->global[i],
                     limits->global_size);
  }
  if (limits->address_bits < 64 && items > UINT32_MAX) {
    return too_large("the launch has %" PRIu64 " work-items; CL_DEVICE_ADDRESS_BITS is %u", items,
                     limits->address_bits);
  }
  // Left to itself, the driver might choose groups that are too many.
  if (!range->local[0]) {
    size_t group[3];
    choose_dividing_group(range->global, limits->group_dims, kernel->max_group_size, group);
    memcpy(range->local, group, sizeof group);
  }
  uint64_t groups = items / (range->local[0] * range->local[1] * range->local[2]);
  if (groups <= limits->groups) return ANYDEV_OK;
  return too_large("the launch has %" PRIu64 " work-groups; the driver allows %" PRIu64
                   ", so use larger groups or several launches",
                   groups, limits->groups);
}

// ---- The arguments

static anydev_status check_constant(const anydev_plugin_device *device, size_t index, size_t size) {
  // An address has no size for the driver to mind.
  if (device->tier->has_addresses || size <= device->limits.constant_bytes) return ANYDEV_OK;
  return too_large(
      "argument %zu is %zu bytes of constant memory; "
      "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE is %" PRIu64,
      index, size, (uint64_t)device->limits.constant_bytes);
}

anydev_status limits_check(const anydev_plugin_device *device, const anydev_plugin_launch *launch,
                           struct grid *grid) {
  const anydev_plugin_kernel *kernel = launch->kernel;
  const anydev_plugin_arg *args = launch->args;
  const struct limits *limits = &device->limits;
  size_t bytes = 0;
  unsigned constants = 0;
  for (size_t i = 0; i < launch->arg_count; i++) {
    bytes += args[i].kind == ANYDEV_ARG_VALUE ? args[i].size : limits->address_bits / 8;
    if (kernel->access[i] != READS_CONSTANT) continue;
    TRY(check_constant(device, i, args[i].memory.size));
    constants++;
  }
  if (bytes > limits->parameter_bytes) {
    return too_large(
        "the arguments take %zu bytes; CL_DEVICE_MAX_PARAMETER_SIZE is %zu, so pass "
        "large values in memory",
        bytes, limits->parameter_bytes);
  }
  if (constants > limits->constant_args) {
    return too_large("the kernel has %u constant arguments; CL_DEVICE_MAX_CONSTANT_ARGS is %u",
                     constants, limits->constant_args);
  }
  TRY(check_offset(limits, launch));
  return check_range(limits, kernel, &grid->range);
}
