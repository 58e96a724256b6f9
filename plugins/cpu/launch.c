// Running a kernel: its range is cut into boxes of whole work-groups, and the threads take a box
// at a time.
#include <stdlib.h>
#include <string.h>

#include "plugins/cpu/cpu.h"

enum {
  MAX_ALIGNMENT = 128, // of any OpenCL type
  CHOSEN_GROUP_SIZE = 256,
  VECTOR_RUN = 64, // boxes start on multiples of this where they can, to keep vectors aligned
};

// The record goes on with a size of local memory for each argument if any has one, and then the
// values.
struct launch {
  struct command command;
  const anydev_plugin_kernel *kernel;
  size_t local_bytes;
  anydev_host_share whole;
  void *args[];
};

struct tiling {
  anydev_plugin_queue *queue;
  const struct launch *launch;
  size_t unit[3];  // work-items that stay together
  size_t units[3]; // the last may be short
  size_t tiles[3];
};

static size_t *local_sizes_of(const struct launch *launch) {
  return (size_t *)(launch->args + launch->whole.arg_count);
}

// ---- Running

static void call_kernel(anydev_plugin_queue *queue, const anydev_plugin_kernel *kernel,
                        const anydev_host_share *share) {
  int result = kernel->function(share);
  scratch_trim();
  if (result == 0) return;
  if (kernel->locale) {
    queue_fail(queue, ANYDEV_ERROR_OUT_OF_MEMORY, "no room for the private memory of \"%s\"",
               kernel->name);
    return;
  }
  queue_fail(queue, ANYDEV_ERROR_BACKEND, "kernel \"%s\" returned %d", kernel->name, result);
}

static void call_with_local_memory(anydev_plugin_queue *queue, const struct launch *launch,
                                   anydev_host_share share) {
  char *memory = aligned_alloc(MAX_ALIGNMENT, launch->local_bytes);
  if (!memory) {
    queue_fail(queue, ANYDEV_ERROR_OUT_OF_MEMORY, "no room for local memory");
    return;
  }
  void *args[ANYDEV_MAX_ARGS + 1];
  for (size_t i = 0, offset = 0; i < share.arg_count; offset += local_sizes_of(launch)[i++]) {
    args[i] = local_sizes_of(launch)[i] ? memory + offset : launch->args[i];
  }
  args[share.arg_count] = memory + launch->local_bytes; // see module_kernel
  share.args = args;
  call_kernel(queue, launch->kernel, &share);
  free(memory);
}

static void run_share(anydev_plugin_queue *queue, const struct launch *launch,
                      const anydev_host_share *share) {
  if (launch->local_bytes) {
    call_with_local_memory(queue, launch, *share);
  } else {
    call_kernel(queue, launch->kernel, share);
  }
}

void launch_run_alone(anydev_plugin_queue *queue, const struct command *command) {
  const struct launch *launch = (const struct launch *)command;
  run_share(queue, launch, &launch->whole);
}

bool launch_has_several_groups(const struct command *command) {
  const anydev_range *range = &((const struct launch *)command)->whole.range;
  return memcmp(range->global, range->local, sizeof range->global) != 0;
}

static size_t tile_edge(const struct tiling *tiling, int dimension, size_t tile) {
  const anydev_host_share *whole = &tiling->launch->whole;
  size_t units = tiling->units[dimension];
  size_t tiles = tiling->tiles[dimension];
  if (tile == tiles) return whole->end[dimension];
  size_t unit = units / tiles * tile + units % tiles * tile / tiles;
  return whole->begin[dimension] + unit * tiling->unit[dimension];
}

static void run_tile(void *context, size_t number) {
  const struct tiling *tiling = context;
  const struct launch *launch = tiling->launch;
  anydev_host_share share = launch->whole;
  for (int i = 0; i < 3; i++) {
    if (tiling->tiles[i] == 1) continue;
    share.begin[i] = tile_edge(tiling, i, number % tiling->tiles[i]);
    share.end[i] = tile_edge(tiling, i, number % tiling->tiles[i] + 1);
    number /= tiling->tiles[i];
  }
  os_locale saved = launch->kernel->locale ? os_use_locale(launch->kernel->locale) : NULL;
  run_share(tiling->queue, launch, &share);
  if (saved) os_use_locale(saved);
}

// Cuts the outer dimensions first, which leaves the longest runs along x.
static bool run(anydev_plugin_queue *queue, struct command *command) {
  const struct launch *launch = (const struct launch *)command;
  struct tiling tiling = {.queue = queue, .launch = launch, .tiles = {1, 1, 1}};
  size_t wanted = workers_ideal_parts(queue_workers(queue));
  for (int i = 2; i >= 0; i--) {
    size_t global = launch->whole.range.global[i];
    size_t unit = launch->whole.range.local[i];
    if (global == unit) continue;
    if (i == 0 && unit == 1 && global >= wanted * VECTOR_RUN * 8) unit = VECTOR_RUN;
    tiling.unit[i] = unit;
    tiling.units[i] = (global - 1) / unit + 1;
    tiling.tiles[i] = MIN(tiling.units[i], wanted);
    wanted = (wanted - 1) / tiling.tiles[i] + 1;
  }
  workers_share(queue_workers(queue), tiling.tiles[0] * tiling.tiles[1] * tiling.tiles[2], run_tile,
                &tiling);
  return true;
}

// ---- Submitting

static size_t choose_group(size_t row, enum module_groups groups) {
  if (groups == MODULE_NEEDS_GROUPS) return largest_divisor(row, MIN(CHOSEN_GROUP_SIZE, row));
  return groups == MODULE_JOINS_LONE_GROUPS && row % CHOSEN_GROUP_SIZE == 0 ? CHOSEN_GROUP_SIZE : 1;
}

// A type's alignment divides its size.
static size_t alignment_for(size_t size) {
  return MIN(size & -size, MAX_ALIGNMENT);
}

static void store_args(struct launch *launch, const anydev_plugin_arg *args) {
  size_t *local_sizes = local_sizes_of(launch);
  char *values = (char *)(local_sizes + (launch->local_bytes ? launch->whole.arg_count : 0));
  for (size_t i = 0; i < launch->whole.arg_count; i++) {
    const anydev_plugin_arg *arg = &args[i];
    launch->args[i] = arg->memory.address;
    if (launch->local_bytes) {
      local_sizes[i] = arg->kind == ANYDEV_ARG_LOCAL ? round_up(arg->size, MAX_ALIGNMENT) : 0;
    }
    if (arg->kind != ANYDEV_ARG_VALUE) continue;
    values += -(uintptr_t)values & (alignment_for(arg->size) - 1);
    launch->args[i] = memcpy(values, arg->value, arg->size);
    values += arg->size;
  }
}

anydev_status launch_check(const anydev_plugin_launch *launch) {
  if (!launch->kernel->starts_at_zero || !has_offset(launch->offset)) return ANYDEV_OK;
  return fail(
      ANYDEV_ERROR_UNSUPPORTED,
      "kernel \"%s\" was compiled before anydev had global offsets; build it again from its source",
      launch->kernel->name);
}

size_t launch_record_size(const anydev_plugin_launch *launch) {
  size_t size = sizeof(struct launch) + launch->arg_count * sizeof(void *);
  bool has_local_memory = false;
  for (size_t i = 0; i < launch->arg_count; i++) {
    const anydev_plugin_arg *arg = &launch->args[i];
    has_local_memory |= arg->kind == ANYDEV_ARG_LOCAL;
    if (arg->kind == ANYDEV_ARG_VALUE) size += arg->size + alignment_for(arg->size);
  }
  return has_local_memory ? size + launch->arg_count * sizeof(size_t) : size;
}

void launch_write(void *record, const anydev_plugin_launch *given) {
  struct launch *launch = record;
  launch->command.run = run;
  launch->kernel = given->kernel;
  launch->local_bytes = 0;
  for (size_t i = 0; i < given->arg_count; i++) {
    const anydev_plugin_arg *arg = &given->args[i];
    if (arg->kind == ANYDEV_ARG_LOCAL) launch->local_bytes += round_up(arg->size, MAX_ALIGNMENT);
  }
  anydev_host_share *whole = &launch->whole;
  whole->struct_size = sizeof *whole;
  whole->range = given->range;
  whole->args = launch->args;
  whole->arg_count = given->arg_count;
  whole->user_data = given->kernel->user_data;
  for (int i = 0; i < 3; i++) {
    whole->begin[i] = whole->offset[i] = given->offset[i];
    whole->end[i] = given->offset[i] + given->range.global[i];
  }
  if (given->range.local[0] == 0) {
    whole->range.local[0] = choose_group(given->range.global[0], given->kernel->groups);
    whole->range.local[1] = whole->range.local[2] = 1;
  }
  store_args(launch, given->args);
}

static anydev_status submit(anydev_plugin_queue *queue, const anydev_plugin_launch *launch) {
  void *record = queue_reserve(queue, launch_record_size(launch));
  if (!record) return fail_no_memory();
  launch_write(record, launch);
  queue_submit(queue);
  return ANYDEV_OK;
}

// With all of it inline, the offset of 0 costs nothing.
ONE_FRAME anydev_status cpu_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                   anydev_plugin_kernel *kernel, const anydev_range *range,
                                   const anydev_plugin_arg *args, size_t arg_count) {
  (void)device;
  anydev_plugin_launch launch = launch_from_zero(kernel, range, args, arg_count);
  return submit(queue, &launch);
}

anydev_status cpu_launch_offset(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                const anydev_plugin_launch *launch) {
  (void)device;
  TRY(launch_check(launch));
  return submit(queue, launch);
}
