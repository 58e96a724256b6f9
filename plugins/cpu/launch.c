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

// The record goes on with `arg_count` sizes of local memory if it has any, and then the values.
struct launch {
  struct command command;
  const anydev_plugin_kernel *kernel;
  anydev_range range;
  size_t arg_count;
  size_t local_bytes;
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
  return (size_t *)(launch->args + launch->arg_count);
}

// ---- Running

static void call_kernel(const struct tiling *tiling, const anydev_host_share *share) {
  const anydev_plugin_kernel *kernel = tiling->launch->kernel;
  os_locale saved = kernel->is_compiled ? os_use_locale(kernel->locale) : NULL;
  int result = kernel->function(share);
  if (saved) os_use_locale(saved);
  scratch_trim();
  if (result == 0) return;
  if (kernel->is_compiled) {
    queue_fail(tiling->queue, ANYDEV_ERROR_OUT_OF_MEMORY,
               "no room for the private memory of \"%s\"", kernel->name);
    return;
  }
  queue_fail(tiling->queue, ANYDEV_ERROR_BACKEND, "kernel \"%s\" returned %d", kernel->name,
             result);
}

static void call_with_local_memory(const struct tiling *tiling, anydev_host_share share) {
  const struct launch *launch = tiling->launch;
  char *memory = aligned_alloc(MAX_ALIGNMENT, launch->local_bytes);
  if (!memory) {
    queue_fail(tiling->queue, ANYDEV_ERROR_OUT_OF_MEMORY, "no room for local memory");
    return;
  }
  void *args[ANYDEV_MAX_ARGS + 1];
  for (size_t i = 0, offset = 0; i < launch->arg_count; offset += local_sizes_of(launch)[i++]) {
    args[i] = local_sizes_of(launch)[i] ? memory + offset : launch->args[i];
  }
  args[launch->arg_count] = memory + launch->local_bytes; // see module_kernel
  share.args = args;
  call_kernel(tiling, &share);
  free(memory);
}

static size_t tile_edge(const struct tiling *tiling, int dimension, size_t tile) {
  size_t units = tiling->units[dimension];
  size_t tiles = tiling->tiles[dimension];
  if (tile == tiles) return tiling->launch->range.global[dimension];
  return (units / tiles * tile + units % tiles * tile / tiles) * tiling->unit[dimension];
}

static void run_tile(void *context, size_t number) {
  const struct tiling *tiling = context;
  const struct launch *launch = tiling->launch;
  anydev_host_share share = {.struct_size = sizeof share,
                             .range = launch->range,
                             .args = launch->args,
                             .arg_count = launch->arg_count,
                             .user_data = launch->kernel->user_data};
  for (int i = 0; i < 3; i++) {
    share.end[i] = launch->range.global[i];
    if (tiling->tiles[i] == 1) continue;
    share.begin[i] = tile_edge(tiling, i, number % tiling->tiles[i]);
    share.end[i] = tile_edge(tiling, i, number % tiling->tiles[i] + 1);
    number /= tiling->tiles[i];
  }
  if (launch->local_bytes) {
    call_with_local_memory(tiling, share);
  } else {
    call_kernel(tiling, &share);
  }
}

// Cuts the outer dimensions first, which leaves the longest runs along x.
static bool run(anydev_plugin_queue *queue, struct command *command) {
  const struct launch *launch = (const struct launch *)command;
  struct tiling tiling = {.queue = queue, .launch = launch, .tiles = {1, 1, 1}};
  size_t wanted = workers_ideal_parts(queue_workers(queue));
  for (int i = 2; i >= 0; i--) {
    size_t global = launch->range.global[i];
    size_t unit = launch->range.local[i];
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

static void choose_group(anydev_range *range, bool sees_groups) {
  size_t size = sees_groups ? CHOSEN_GROUP_SIZE : 1;
  range->local[0] = largest_divisor(range->global[0], MIN(size, range->global[0]));
  range->local[1] = 1;
  range->local[2] = 1;
}

// A type's alignment divides its size.
static size_t alignment_for(size_t size) {
  return MIN(size & -size, MAX_ALIGNMENT);
}

static void store_args(struct launch *launch, const anydev_plugin_arg *args) {
  size_t *local_sizes = local_sizes_of(launch);
  char *values = (char *)(local_sizes + (launch->local_bytes ? launch->arg_count : 0));
  for (size_t i = 0; i < launch->arg_count; i++) {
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

anydev_status cpu_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                         anydev_plugin_kernel *kernel, const anydev_range *range,
                         const anydev_plugin_arg *args, size_t arg_count) {
  (void)device;
  size_t size = sizeof(struct launch) + arg_count * sizeof(void *);
  size_t local_bytes = 0;
  for (size_t i = 0; i < arg_count; i++) {
    if (args[i].kind == ANYDEV_ARG_LOCAL) local_bytes += round_up(args[i].size, MAX_ALIGNMENT);
    if (args[i].kind == ANYDEV_ARG_VALUE) size += args[i].size + alignment_for(args[i].size);
  }
  if (local_bytes) size += arg_count * sizeof(size_t);
  struct launch *launch = queue_reserve(queue, size);
  if (!launch) return fail_no_memory();
  *launch = (struct launch){{run}, kernel, *range, arg_count, local_bytes};
  if (range->local[0] == 0) choose_group(&launch->range, kernel->sees_groups);
  store_args(launch, args);
  queue_submit(queue);
  return ANYDEV_OK;
}
