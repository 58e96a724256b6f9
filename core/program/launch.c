// Checking a launch against its kernel and device, and submitting it.
#include <inttypes.h>
#include <string.h>

#include "core/device/current.h"
#include "core/device/exit_watch.h"
#include "core/image/argument.h"
#include "core/memory/supply.h"
#include "core/program/kernel.h"
#include "core/queue/mirror_order.h"
#include "core/queue/queue.h"
#include "core/queue/submit.h"

enum { MAX_VALUE_BYTES = 64 << 10 };

struct launch {
  struct command command;
  size_t local_bytes;
  bool has_emulated_memory;
  anydev_plugin_arg *args;
  struct region *regions;      // one for each pointer that is not NULL, and each image in memory
  struct resource **resources; // room for the program and a driver's images, if there are any
};

#define reject(launch, format, ...)                                                    \
  fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: kernel \"%s\" " format,                     \
       (launch)->command.kernel->device->info.id, (launch)->command.kernel->info.name, \
       __VA_ARGS__)

// ---- The range

static anydev_status check_group(const struct launch *launch) {
  const anydev_range *range = &launch->command.plugin.as.launch.range;
  const anydev_device_info *device = &launch->command.kernel->device->info;
  const anydev_plugin_kernel_info *kernel = &launch->command.kernel->info;
  size_t group_size = 1;
  unsigned dims = kernel->required_group[0] ? 3 : range->dims;
  for (unsigned i = 0; i < dims; i++) {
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
  uint64_t limit = kernel_group_limit(launch->command.kernel);
  if (!limit || group_size <= limit) return ANYDEV_OK;
  return reject(launch, "has work-groups of %zu; it allows %" PRIu64, group_size, limit);
}

static anydev_status check_range(struct launch *launch, const anydev_range *given) {
  if (given->dims < 1 || given->dims > 3) {
    return reject(launch, "has a range of %u dimensions; use 1 to 3", given->dims);
  }
  anydev_range *range = &launch->command.plugin.as.launch.range;
  *range = (anydev_range){given->dims, {1, 1, 1}, {1, 1, 1}};
  bool has_local = false;
  bool is_empty = false;
  bool overflows = false;
  size_t items = 1;
  for (unsigned i = 0; i < given->dims; i++) {
    range->global[i] = given->global[i];
    range->local[i] = given->local[i];
    has_local |= given->local[i] != 0;
    is_empty |= given->global[i] == 0;
    overflows |= __builtin_mul_overflow(items, given->global[i], &items);
  }
  if (!is_empty && (overflows || items > PTRDIFF_MAX)) {
    return reject(launch, "has more than %td work-items", PTRDIFF_MAX);
  }
  launch->command.amount = items;
  // Zeros, unless the kernel has a size that it requires.
  if (!has_local)
    memcpy(range->local, launch->command.kernel->info.required_group, sizeof range->local);
  return has_local || range->local[0] ? check_group(launch) : ANYDEV_OK;
}

static bool has_offset(const anydev_plugin_launch *launch) {
  return (launch->offset[0] | launch->offset[1] | launch->offset[2]) != 0;
}

static anydev_status check_offset(struct launch *launch, const size_t *offset) {
  anydev_plugin_launch *operands = &launch->command.plugin.as.launch;
  for (unsigned i = 0; i < operands->range.dims; i++) {
    operands->offset[i] = offset[i];
    size_t end;
    if (!__builtin_add_overflow(offset[i], operands->range.global[i], &end) && end <= PTRDIFF_MAX) {
      continue;
    }
    return reject(launch, "has offset[%u] = %zu, which takes its ids past %td", i, offset[i],
                  PTRDIFF_MAX);
  }
  const anydev_device *device = launch->command.kernel->device;
  if (!has_offset(operands) || device->table->launch_offset) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_UNSUPPORTED,
              "%s: this backend has no global offset; pass it to kernel \"%s\" as an argument",
              device->info.id, launch->command.kernel->info.name);
}

// ---- The arguments

static anydev_status check_against_param(const struct launch *launch, size_t index,
                                         const anydev_arg *arg) {
  static const char *const kinds[] = {"a pointer", "a value", "local memory", "an image",
                                      "a sampler"};
  if ((size_t)arg->kind >= COUNT_OF(kinds)) {
    return reject(launch, "argument %zu has the unknown kind %d", index, (int)arg->kind);
  }
  if (!launch->command.kernel->info.params) return ANYDEV_OK;
  const anydev_param *param = &launch->command.kernel->info.params[index];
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
  const anydev_device *device = launch->command.kernel->device;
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
  struct region *region = &launch->regions[launch->command.region_count++];
  *region = (struct region){(char *)pointer, size - offset, block};
  if (UNLIKELY(region_is_emulated(region))) {
    launch->has_emulated_memory = true;
    TRY(device_require(block->slab->device));
    TRY(supply_device_copy(block->slab));
  }
  launch->args[index].memory = region_driver_span(region);
  return ANYDEV_OK;
}

static SLOW_PATH anydev_status resolve_image(struct launch *launch, size_t index,
                                             const anydev_arg *arg) {
  struct command *command = &launch->command;
  const anydev_plugin_kernel_info *kernel = &command->kernel->info;
  struct image_arg use = {command->kernel->device, kernel->name, index,
                          .param = kernel->params ? &kernel->params[index] : NULL};
  TRY(image_arg_resolve(&use, arg, &launch->args[index]));
  if (use.pixels) launch->regions[command->region_count++] = *use.pixels;
  if (!use.resource) return ANYDEV_OK;
  launch->resources[0] = command->kernel->program;
  launch->resources[command->resource_count++] = use.resource;
  command->resources = launch->resources;
  return ANYDEV_OK;
}

static anydev_status check_arg(struct launch *launch, size_t index, const anydev_arg *arg) {
  TRY(check_against_param(launch, index, arg));
  launch->args[index] = (anydev_plugin_arg){.kind = arg->kind};
  if (arg->kind == ANYDEV_ARG_POINTER) {
    return arg->data ? resolve_pointer(launch, index, arg->data) : ANYDEV_OK;
  }
  if (UNLIKELY(arg->kind >= ANYDEV_ARG_IMAGE)) return resolve_image(launch, index, arg);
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

static anydev_status check_args(struct launch *launch, const anydev_arg *args, size_t count) {
  const anydev_plugin_kernel_info *kernel = &launch->command.kernel->info;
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
  uint64_t limit = launch->command.kernel->device->info.local_memory_bytes;
  if (!limit || launch->local_bytes <= limit) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_TOO_LARGE,
              "%s: kernel \"%s\" needs %zu bytes of local memory; the device has %" PRIu64,
              launch->command.kernel->device->info.id, kernel->name, launch->local_bytes, limit);
}

// ---- Submitting

HOT_PATH static anydev_status call_plugin(anydev_queue *queue, const struct command *command) {
  const anydev_plugin_launch *launch = &command->plugin.as.launch;
  anydev_device *device = queue->device;
  anydev_status status =
      UNLIKELY(has_offset(launch))
          ? CALL_SLOT(device, launch_offset, device->native, queue->native, launch)
          : CALL_SLOT(device, launch, device->native, queue->native, launch->kernel, &launch->range,
                      launch->args, launch->arg_count);
  return device_result(device, status);
}

// PoCL compiles a kernel at its first launch, on a thread of its own. We watch for exit again now,
// and once more when the launch is seen to have finished.
static SLOW_PATH void note_first_launch(anydev_queue *queue, anydev_kernel *kernel) {
  atomic_store_explicit(&kernel->was_launched, true, memory_order_relaxed);
  if (!device_has_driver_here(queue->device)) return;
  atomic_store_explicit(&queue->first_launch, queue_position(queue), memory_order_relaxed);
  exit_watch();
}

static inline anydev_status note_launch(anydev_queue *queue, const struct command *command) {
  anydev_kernel *kernel = command->kernel;
  if (UNLIKELY(!atomic_load_explicit(&kernel->was_launched, memory_order_relaxed))) {
    note_first_launch(queue, kernel);
  }
  return ANYDEV_OK;
}

HOT_PATH static anydev_status run(anydev_queue *queue, const struct command *command) {
  TRY(queue_begin(queue, command));
  TRY(queue_end(queue, call_plugin(queue, command)));
  return note_launch(queue, command);
}

static anydev_status run_with_mirrors(anydev_queue *queue, const struct command *command) {
  TRY(submit_on_regions(queue, command, call_plugin));
  return note_launch(queue, command);
}

// Field by field, since an initialiser would first clear it all with a slow string instruction.
static void start_launch(struct launch *launch, anydev_kernel *kernel, size_t arg_count,
                         anydev_plugin_arg *args, struct region *regions,
                         struct resource **resources) {
  struct command *command = &launch->command;
  command->verb = "launch";
  command->subject = kernel->info.name;
  command->regions = launch->regions = regions;
  command->region_count = 0;
  command->resources = &kernel->program;
  command->resource_count = 1;
  command->kernel = kernel;
  command->data = NULL;
  command->data_size = 0;
  command->plugin.kind = ANYDEV_PLUGIN_LAUNCH;
  anydev_plugin_launch *operands = &command->plugin.as.launch;
  operands->kernel = kernel->info.kernel;
  memset(operands->offset, 0, sizeof operands->offset);
  operands->args = launch->args = args;
  operands->arg_count = arg_count;
  launch->resources = resources;
  launch->has_emulated_memory = false;
}

static ALWAYS_INLINE anydev_status submit(anydev_queue *queue, anydev_kernel *kernel,
                                          const anydev_range *range, const size_t *offset,
                                          const anydev_arg *args, size_t arg_count,
                                          const char *function) {
  if (UNLIKELY(!queue || !kernel)) return fail_null_handle(function, queue ? "kernel" : "queue");
  if (UNLIKELY(!range || (arg_count && !args))) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: %s is NULL", function,
                range ? "args" : "range");
  }
  if (UNLIKELY(kernel->device != queue->device)) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: kernel \"%s\" was built for %s",
                queue->device->info.id, kernel->info.name, kernel->device->info.id);
  }
  // A driver's launch evicts our lines and pages from the caches, so each that we touch counts.
  size_t room = arg_count < ANYDEV_MAX_ARGS ? arg_count + 1 : ANYDEV_MAX_ARGS;
  struct resource **resources = __builtin_alloca((room + 1) * sizeof(struct resource *));
  anydev_plugin_arg *resolved = __builtin_alloca(room * sizeof *resolved);
  struct region *regions = __builtin_alloca(room * sizeof *regions);
  struct launch launch;
  start_launch(&launch, kernel, arg_count, resolved, regions, resources);
  TRY(check_range(&launch, range));
  if (offset) TRY(check_offset(&launch, offset));
  TRY(check_args(&launch, args, arg_count));
  if (launch.command.amount == 0) return device_require(queue->device);
  launch.command.run = launch.has_emulated_memory ? run_with_mirrors : run;
  // By its name, so that it can be inlined.
  if (LIKELY(!launch.has_emulated_memory && queue_runs_at_once(queue))) {
    return run(queue, &launch.command);
  }
  return queue_submit(queue, &launch.command, function);
}

ONE_FRAME HOT_PATH anydev_status anydev_launch(anydev_queue *queue, anydev_kernel *kernel,
                                               const anydev_range *range, const anydev_arg *args,
                                               size_t arg_count) {
  return submit(queue, kernel, range, NULL, args, arg_count, __func__);
}

ONE_FRAME HOT_PATH anydev_status anydev_launch_offset(anydev_queue *queue, anydev_kernel *kernel,
                                                      const anydev_range *range,
                                                      const size_t *offset, const anydev_arg *args,
                                                      size_t arg_count) {
  return submit(queue, kernel, range, offset, args, arg_count, __func__);
}
