// The fake plugin with the defects that the variable BROKEN names, joined by spaces. The fake runs
// work as late as it may, so a missing wait always shows.
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "wrapped.h"

enum { MAX_ARGS = 8 };

static anydev_plugin fake;
static const anydev_plugin_host *core;
static char defects[256]; // with a space at each end

static bool has(const char *defect) {
  char word[64];
  snprintf(word, sizeof word, " %s ", defect);
  return strstr(defects, word);
}

static void crash(void) {
  signal(SIGSEGV, SIG_DFL); // a sanitizer would turn it into an exit
  raise(SIGSEGV);
}

// ---- Devices and memory

static bool has_enumerated;

static anydev_status broken_enumerate(const anydev_plugin_host *host, const char *driver,
                                      anydev_plugin_report_device report, void *context) {
  if (has("enumerate_crashes")) crash();
  has_enumerated = true;
  return fake.enumerate(host, driver, report, context);
}

static anydev_status broken_open(const anydev_plugin_host *host, const char *key,
                                 const anydev_device_info *listed, anydev_plugin_device **device) {
  if (has("open_fails")) return host->fail(ANYDEV_ERROR_BACKEND, "the \"lid\"\x1b is stuck");
  if (has("open_needs_enumerate") && !has_enumerated) crash();
  if (has("open_chatters")) dprintf(STDOUT_FILENO, "Welcome to the driver!\n");
  if (has("exit_crashes")) atexit(crash);
  return fake.open(host, key, listed, device);
}

// The fake's handle is its storage. A case that fails frees nothing, so it may be replaced.
static anydev_status broken_alloc(anydev_plugin_device *device, size_t alignment,
                                  anydev_plugin_memory *memory) {
  static _Alignas(4096) char arena[16 << 20];
  static size_t used;
  anydev_status status = fake.alloc(device, alignment, memory);
  if (has("alloc_misaligns")) memory->address = arena + 64;
  if (has("alloc_repeats_an_address")) memory->address = arena;
  if (has("alloc_overlaps_buffers")) {
    memory->handle = arena + used;
    used += memory->size - 512;
  }
  return status;
}

static anydev_status broken_available_memory(anydev_plugin_device *device, uint64_t *bytes) {
  (void)device;
  if (has("more_is_free_than_exists")) *bytes = 1ULL << 50;
  return ANYDEV_OK;
}

// ---- Commands

struct command {
  anydev_plugin_device *device; // NULL if there is no command
  anydev_plugin_queue *queue;
  anydev_plugin_span to, from;
  const void *pattern;
  size_t pattern_size;
  anydev_plugin_kernel *kernel;
  anydev_range range;
  anydev_plugin_arg args[MAX_ARGS];
  size_t arg_count;
};

// Some defects keep one command back. They are for cases that have one thread.
static struct command held;

// One keeps a replay back, so that it sees the next update.
static struct {
  anydev_plugin_queue *queue;
  anydev_plugin_graph *graph;
} late;

static anydev_status pass_on(const struct command *command) {
  if (command->kernel) {
    return fake.launch(command->device, command->queue, command->kernel, &command->range,
                       command->args, command->arg_count);
  }
  if (!command->pattern) {
    return fake.copy(command->device, command->queue, &command->to, &command->from);
  }
  return fake.fill(command->device, command->queue, &command->to, command->pattern,
                   command->pattern_size);
}

static void release_held(void) {
  if (late.graph) {
    fake.graph_launch(late.queue, late.graph);
    late.graph = NULL;
  }
  if (!held.device) return;
  pass_on(&held);
  held.device = NULL;
}

static anydev_status submit(const struct command *command, bool holds) {
  if (!has("copies_are_overtaken") || holds) release_held();
  if (holds) {
    held = *command;
    return ANYDEV_OK;
  }
  anydev_status status = pass_on(command);
  release_held();
  return status;
}

static anydev_status broken_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                 const anydev_plugin_span *to, const anydev_plugin_span *from) {
  struct command command = {device, queue, .to = *to, .from = *from};
  size_t size = to->size;
  if (has("copy_drops_a_byte") && size > 1) size--;
  if (has("copy_stops_at_4_mib") && size > 4 << 20) size = 4 << 20;
  if (has("copy_drops_single_bytes") && size == 1) return ANYDEV_OK;
  if (has("download_rounds_up") && !to->owner) size = (size + 3) & ~(size_t)3;
  if (has("upload_rounds_up") && !from->owner) size = (size + 3) & ~(size_t)3;
  if (has("copy_ignores_the_source_offset")) command.from.offset = 0;
  if (has("copy_ignores_the_target_offset")) command.to.offset = 0;
  command.to.size = command.from.size = size;
  return submit(&command, has("copies_are_overtaken"));
}

static anydev_status broken_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                 const anydev_plugin_span *to, const void *pattern,
                                 size_t pattern_size) {
  if (has("fill_crashes") && pattern_size == 8) crash();
  if (has("fill_exits") && pattern_size == 8) _exit(0);
  while (has("fill_hangs") && pattern_size == 16) {
    pause();
  }
  struct command command = {device, queue, *to, .pattern = pattern, .pattern_size = pattern_size};
  if (has("fill_repeats_the_first_byte")) command.pattern_size = 1;
  if (has("fill_cuts_long_patterns") && pattern_size > 64) command.pattern_size = 64;
  if (has("fill_ignores_the_offset")) command.to.offset = 0;
  if (has("fill_stops_at_1_mib") && to->size > 1 << 20) command.to.size = 1 << 20;
  return submit(&command, has("fill_reads_its_pattern_late"));
}

static anydev_status broken_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                   anydev_plugin_kernel *kernel, const anydev_range *range,
                                   const anydev_plugin_arg *args, size_t arg_count) {
  if (arg_count > MAX_ARGS) return core->fail(ANYDEV_ERROR_UNSUPPORTED, "too many arguments");
  struct command command = {device, queue, .kernel = kernel, .range = *range,
                            .arg_count = arg_count};
  for (size_t i = 0; i < arg_count; i++) {
    command.args[i] = args[i];
    if (has("launch_ignores_offsets")) command.args[i].memory.offset = 0;
    if (has("launch_cuts_long_values") && args[i].size > 8) command.args[i].size = 8;
  }
  if (has("launch_rounds_up")) command.range.global[0] = (range->global[0] + 3) & ~(size_t)3;
  if (has("launch_has_two_dimensions")) command.range.global[2] = 1;
  if (has("launch_runs_twice")) pass_on(&command);
  return submit(&command, has("launch_reads_its_values_late"));
}

static anydev_status broken_program_create(anydev_plugin_device *device,
                                           const anydev_plugin_source *source,
                                           anydev_plugin_report_kernel report, void *context,
                                           anydev_plugin_program **program) {
  anydev_status status = fake.program_create(device, source, report, context, program);
  return status != ANYDEV_OK && has("unknown_formats_fail_to_build") ? ANYDEV_ERROR_BUILD : status;
}

static anydev_status broken_launch_offset(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                          const anydev_plugin_launch *launch) {
  anydev_plugin_launch changed = *launch;
  if (has("the_global_offset_is_ignored")) changed.offset[0] = 0;
  release_held();
  return fake.launch_offset(device, queue, &changed);
}

static anydev_status broken_copy_2d(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                    const anydev_plugin_copy *copy) {
  release_held();
  if (!has("rows_fill_their_gaps") || copy->to.size > copy->from.size) {
    return fake.copy_2d(device, queue, copy);
  }
  anydev_plugin_span from = copy->from;
  from.size = copy->to.size;
  TRY(fake.copy(device, queue, &copy->to, &from));
  return fake.copy_2d(device, queue, copy);
}

static anydev_status broken_call(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                 void (*function)(void *context), void *context) {
  release_held();
  if (!has("calls_do_not_wait")) return fake.call(device, queue, function, context);
  function(context);
  return ANYDEV_OK;
}

// ---- Graphs

static anydev_status broken_graph_create(anydev_plugin_device *device,
                                         const anydev_plugin_command *const *commands, size_t count,
                                         size_t *taken, anydev_plugin_graph **graph) {
  bool drops = has("graphs_drop_their_last_command") && count > 1;
  TRY(fake.graph_create(device, commands, count - drops, taken, graph));
  *taken += drops;
  return ANYDEV_OK;
}

static anydev_status broken_graph_update(anydev_plugin_graph *graph, size_t index,
                                         const anydev_plugin_command *command) {
  bool ignores = has("updates_skip_copies") && command->kind == ANYDEV_PLUGIN_COPY;
  return ignores ? ANYDEV_OK : fake.graph_update(graph, index, command);
}

static anydev_status broken_graph_launch(anydev_plugin_queue *queue, anydev_plugin_graph *graph) {
  release_held();
  if (!has("updates_reach_earlier_replays")) return fake.graph_launch(queue, graph);
  late.queue = queue;
  late.graph = graph;
  return ANYDEV_OK;
}

// ---- Waiting

static anydev_status broken_sync(anydev_plugin_device *device, anydev_plugin_queue *queue) {
  static _Thread_local bool has_failed;
  release_held();
  if (has("sync_does_not_wait")) return ANYDEV_OK;
  anydev_status status = fake.sync(device, queue);
  has_failed |= status != ANYDEV_OK;
  if (has("sync_repeats_a_failure") && has_failed) return ANYDEV_ERROR_BACKEND;
  return has("sync_hides_failures") ? ANYDEV_OK : status;
}

static anydev_status broken_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event) {
  release_held();
  return fake.event_record(queue, event);
}

static anydev_status broken_event_wait(anydev_plugin_event *event, uint64_t timeout_ns) {
  if (has(timeout_ns == ANYDEV_FOREVER ? "endless_waits_lie" : "polls_lie")) return ANYDEV_OK;
  if (has("work_needs_a_sync") && timeout_ns != ANYDEV_FOREVER) return ANYDEV_ERROR_TIMEOUT;
  anydev_status status = fake.event_wait(event, timeout_ns);
  return has("events_hide_failures") && status == ANYDEV_ERROR_BACKEND ? ANYDEV_OK : status;
}

static anydev_status broken_queue_wait_event(anydev_plugin_queue *queue,
                                             anydev_plugin_event *event) {
  release_held();
  return has("queues_ignore_events") ? ANYDEV_OK : fake.queue_wait_event(queue, event);
}

static anydev_status broken_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                          int64_t *nanoseconds) {
  anydev_status status = fake.event_elapsed(start, end, nanoseconds);
  if (has("no_time_passes")) *nanoseconds = 0;
  if (has("clocks_are_an_hour_apart")) *nanoseconds += 3600000000000;
  return status;
}

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  static anydev_plugin table;
  snprintf(defects, sizeof defects, " %s ", getenv("BROKEN") ? getenv("BROKEN") : "");
  core = host;
  table = fake = wrapped_table(host);
  table.enumerate = broken_enumerate;
  table.open = broken_open;
  table.alloc = broken_alloc;
  table.available_memory = broken_available_memory;
  table.copy = has("no_copy") ? NULL : broken_copy;
  table.fill = broken_fill;
  table.launch = broken_launch;
  table.launch_offset = broken_launch_offset;
  table.copy_2d = broken_copy_2d;
  table.call = broken_call;
  table.graph_create = broken_graph_create;
  table.graph_update = broken_graph_update;
  table.graph_launch = broken_graph_launch;
  table.program_create = broken_program_create;
  table.sync = broken_sync;
  table.event_record = broken_event_record;
  table.event_wait = broken_event_wait;
  table.queue_wait_event = broken_queue_wait_event;
  table.event_elapsed = broken_event_elapsed;
  if (has("no_kernels")) {
    table.program_create = NULL;
    table.program_destroy = NULL;
    table.program_binary = NULL;
    table.launch = NULL;
  }
  return &table;
}
