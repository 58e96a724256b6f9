// Checking a launch against its kernel and device, and submitting it.
#include <inttypes.h>
#include <string.h>

#include "core/device/current.h"
#include "core/device/exit_watch.h"
#include "core/program/kernel.h"
#include "core/queue/mirror_order.h"
#include "core/queue/queue.h"
#include "core/queue/submit.h"

enum { MAX_VALUE_BYTES = 64 << 10 };

struct launch {
  anydev_queue *queue;
  const anydev_kernel *kernel;
  anydev_range range;
  size_t work_items;
  size_t local_bytes;
  size_t arg_count;
  bool has_emulated_memory;
  anydev_plugin_arg *args;
  struct region *regions; // with a NULL block unless the argument points to one
};

#define reject(launch, format, ...)                                \
  fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: kernel \"%s\" " format, \
       (launch)->queue->device->info.id, (launch)->kernel->info.name, __VA_ARGS__)

// ---- The range

static anydev_status check_group(const struct launch *launch) {
  const anydev_range *range = &launch->range;
  const anydev_device_info *device = &launch->queue->device->info;
  const anydev_plugin_kernel_info *kernel = &launch->kernel->info;
  size_t group_size = 1;
  for (unsigned i = 0; i < 3; i++) {
    size_t local = range->local[i];
    if (local == 0) return reject(launch, "has local[%u] = 0: set every local size, or none", i);
    if (kernel->required_group[0] && local != kernel->required_group[i]) {
      return reject(launch, "requires local[%u] = %zu, not %zu", i, kernel->required_group[i],
                    local);
    }
    if (range->global[i] % local != 0) {
      return reject(launch, "has local[%u] = %zu, which does not divide global[%u] = %zu", i, local,
                    i, range->global[i]);
    }
    if (device->max_group_dims[i] && local > device->max_group_dims[i]) {
      return reject(launch, "has local[%u] = %zu; the device allows %" PRIu64, i, local,
                    device->max_group_dims[i]);
    }
    group_size *= local;
  }
  uint64_t limit = kernel_group_limit(launch->kernel);
  if (!limit || group_size <= limit) return ANYDEV_OK;
  return reject(launch, "has work-groups of %zu; it allows %" PRIu64, group_size, limit);
}

static anydev_status check_range(struct launch *launch, const anydev_range *given) {
  if (given->dims < 1 || given->dims > 3) {
    return reject(launch, "has a range of %u dimensions; use 1 to 3", given->dims);
  }
  anydev_range *range = &launch->range;
  *range = (anydev_range){given->dims, {1, 1, 1}, {1, 1, 1}};
  bool has_local = false;
  bool is_empty = false;
  bool overflows = false;
  launch->work_items = 1;
  for (unsigned i = 0; i < given->dims; i++) {
    range->global[i] = given->global[i];
    range->local[i] = given->local[i];
    has_local |= given->local[i] != 0;
    is_empty |= given->global[i] == 0;
    overflows |= __builtin_mul_overflow(launch->work_items, given->global[i], &launch->work_items);
  }
  if (!is_empty && (overflows || launch->work_items > PTRDIFF_MAX)) {
    return reject(launch, "has more than %td work-items", PTRDIFF_MAX);
  }
  // Zeros, unless the kernel has a size that it requires.
  if (!has_local) memcpy(range->local, launch->kernel->info.required_group, sizeof range->local);
  return has_local || range->local[0] ? check_group(launch) : ANYDEV_OK;
}

// ---- The arguments

static anydev_status check_against_param(const struct launch *launch, size_t index,
                                         const anydev_arg *arg) {
  static const char *const kinds[] = {"a pointer", "a value", "local memory"};
  if ((size_t)arg->kind >= COUNT_OF(kinds)) {
    return reject(launch, "argument %zu has the unknown kind %d", index, (int)arg->kind);
  }
  if (!launch->kernel->info.params) return ANYDEV_OK;
  const anydev_param *param = &launch->kernel->info.params[index];
  const char *type = param->type_name[0] ? param->type_name : "type not known";
  if (arg->kind != param->kind && (size_t)param->kind < COUNT_OF(kinds)) {
    return reject(launch, "argument %zu is %s, the kernel takes %s (%s)", index, kinds[arg->kind],
                  kinds[param->kind], type);
  }
  if (arg->kind == ANYDEV_ARG_VALUE && param->size && arg->size != param->size) {
    return reject(launch, "argument %zu is %zu bytes, the kernel takes %zu (%s)", index, arg->size,
                  param->size, type);
  }
  return ANYDEV_OK;
}

static anydev_status resolve_pointer(struct launch *launch, size_t index, const void *pointer) {
  const anydev_device *device = launch->queue->device;
  struct block *block = block_find(device, pointer, 1);
  size_t size = block ? block_size_asked(block) : 0;
  size_t offset = block ? (size_t)((const char *)pointer - block->address) : 0;
  if (offset >= size) {
    return reject(launch, "argument %zu (%p) is not inside a live allocation from anydev_alloc",
                  index, pointer);
  }
  if (block->slab->device != device) {
    return reject(launch, "argument %zu is memory of %s; copy it to this device first", index,
                  block->slab->device->info.id);
  }
  if (offset & (device->info.arg_alignment - 1)) {
    return reject(launch,
                  "argument %zu is %zu bytes into its allocation, which is not a multiple of the "
                  "device's arg_alignment of %" PRIu64,
                  index, offset, device->info.arg_alignment);
  }
  launch->regions[index] = (struct region){(char *)pointer, size - offset, block};
  launch->has_emulated_memory |= region_is_emulated(&launch->regions[index]);
  return ANYDEV_OK;
}

static anydev_status check_arg(struct launch *launch, size_t index, const anydev_arg *arg) {
  TRY(check_against_param(launch, index, arg));
  launch->args[index] = (anydev_plugin_arg){.kind = arg->kind};
  launch->regions[index].block = NULL;
  if (arg->kind == ANYDEV_ARG_POINTER) {
    return arg->data ? resolve_pointer(launch, index, arg->data) : ANYDEV_OK;
  }
  if (arg->size == 0) return reject(launch, "argument %zu has a size of 0", index);
  launch->args[index].size = arg->size;
  if (arg->kind == ANYDEV_ARG_LOCAL) {
    if (__builtin_add_overflow(launch->local_bytes, arg->size, &launch->local_bytes)) {
      launch->local_bytes = SIZE_MAX;
    }
    return ANYDEV_OK;
  }
  launch->args[index].value = arg->data;
  if (arg->size > MAX_VALUE_BYTES) {
    return reject(launch, "argument %zu is %zu bytes; a value has at most %d", index, arg->size,
                  MAX_VALUE_BYTES);
  }
  if (arg->data && host_can_read(arg->data)) return ANYDEV_OK;
  return reject(launch, "argument %zu is a value %s", index,
                arg->data ? "in device memory" : "at NULL");
}

static anydev_status check_args(struct launch *launch, const anydev_arg *args) {
  const anydev_plugin_kernel_info *kernel = &launch->kernel->info;
  size_t count = launch->arg_count;
  if (kernel->param_count != ANYDEV_UNKNOWN_COUNT && count != kernel->param_count) {
    return reject(launch, "takes %zu arguments, not %zu", kernel->param_count, count);
  }
  if (count > ANYDEV_MAX_ARGS) {
    return reject(launch, "is given %zu arguments; the limit is %d", count, ANYDEV_MAX_ARGS);
  }
  launch->local_bytes = kernel->local_memory_bytes;
  for (size_t i = 0; i < count; i++) {
    TRY(check_arg(launch, i, &args[i]));
  }
  uint64_t limit = launch->queue->device->info.local_memory_bytes;
  if (!limit || launch->local_bytes <= limit) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_TOO_LARGE,
              "%s: kernel \"%s\" needs %zu bytes of local memory; the device has %" PRIu64,
              launch->queue->device->info.id, kernel->name, launch->local_bytes, limit);
}

// ---- Submitting

HOT_PATH static anydev_status call_plugin(anydev_queue *queue, void *context) {
  struct launch *launch = context;
  for (size_t i = 0; i < launch->arg_count; i++) {
    const struct region *region = &launch->regions[i];
    if (region->block) launch->args[i].memory = region_driver_span(region);
  }
  anydev_device *device = queue->device;
  return device_result(
      device, CALL_SLOT(device, launch, device->native, queue->native, launch->kernel->info.kernel,
                        &launch->range, launch->args, launch->arg_count));
}

// PoCL compiles a kernel at its first launch, on a thread of its own. We watch for exit again now,
// and once more when the launch is seen to have finished.
static SLOW_PATH void note_first_launch(anydev_queue *queue, anydev_kernel *kernel) {
  atomic_store_explicit(&kernel->was_launched, true, memory_order_relaxed);
  if (!queue->device->has_driver) return;
  atomic_store_explicit(&queue->first_launch, queue_position(queue), memory_order_relaxed);
  exit_watch();
}

HOT_PATH anydev_status anydev_launch(anydev_queue *queue, anydev_kernel *kernel,
                                     const anydev_range *range, const anydev_arg *args,
                                     size_t arg_count) {
  REQUIRE_HANDLE(queue);
  REQUIRE_HANDLE(kernel);
  if (!range) return fail_null("range");
  if (arg_count && !args) return fail_null("args");
  // A driver's launch evicts our lines and pages from the caches, so each that we touch counts.
  size_t room = arg_count < ANYDEV_MAX_ARGS ? arg_count + 1 : ANYDEV_MAX_ARGS;
  struct launch launch = {.queue = queue, .kernel = kernel, .arg_count = arg_count};
  launch.args = __builtin_alloca(room * sizeof *launch.args);
  launch.regions = __builtin_alloca(room * sizeof *launch.regions);
  if (kernel->device != queue->device) {
    return reject(&launch, "was built for %s", kernel->device->info.id);
  }
  TRY(check_range(&launch, range));
  TRY(check_args(&launch, args));
  if (launch.work_items == 0) return device_require(queue->device);
  struct command command = {"launch", kernel->info.name, launch.work_items, NULL};
  if (LIKELY(!launch.has_emulated_memory)) {
    TRY(queue_begin(queue, &command));
    TRY(queue_end(queue, &command, call_plugin(queue, &launch)));
  } else {
    TRY(submit_on_regions(queue, &command, launch.regions, arg_count, call_plugin, &launch));
  }
  if (UNLIKELY(!atomic_load_explicit(&kernel->was_launched, memory_order_relaxed))) {
    note_first_launch(queue, kernel);
  }
  return ANYDEV_OK;
}
