// Graphs as regular command lists, which an immediate list can run since API 1.9.
//
// Intel's driver patches a list each time that it is submitted, so one is never submitted, or
// recorded again, before its last run has ended. A graph therefore keeps its commands, and records
// them into as many lists as it has replays under way.
#include <stdlib.h>
#include <string.h>

#include "plugins/level_zero/level_zero.h"

enum { MAX_LISTS = 8 }; // replays beyond those are submitted a command at a time

struct recording {
  ze_command_list_handle_t list; // NULL until it is first needed
  anydev_plugin_event *end;      // of its last run; NULL once that has been seen
  bool is_current;               // the list is closed, and has the graph's present commands
};

struct anydev_plugin_graph {
  anydev_plugin_device *device;
  struct recording recordings[MAX_LISTS];
  size_t count;
  anydev_plugin_command *commands[]; // each in one allocation with what it points to
};

// ---- Commands

static bool can_append(const anydev_plugin_device *device, const anydev_plugin_command *command) {
  switch (command->kind) {
    case ANYDEV_PLUGIN_LAUNCH:
      return device->has_offsets || !has_offset(command->as.launch.offset);
    case ANYDEV_PLUGIN_COPY:
      return transfer_can_copy(&command->as.copy);
    case ANYDEV_PLUGIN_FILL:
      return transfer_can_fill(device, &command->as.fill.to, command->as.fill.pattern_size);
    default:
      return false;
  }
}

static anydev_status append(anydev_plugin_queue *queue, const anydev_plugin_command *command) {
  anydev_plugin_device *device = queue->device;
  if (command->kind == ANYDEV_PLUGIN_LAUNCH)
    return level_zero_launch_offset(device, queue, &command->as.launch);
  if (command->kind == ANYDEV_PLUGIN_COPY)
    return level_zero_copy_2d(device, queue, &command->as.copy);
  const anydev_plugin_fill *fill = &command->as.fill;
  return level_zero_fill(device, queue, &fill->to, fill->pattern, fill->pattern_size);
}

static anydev_status append_all(anydev_plugin_queue *queue, const anydev_plugin_graph *graph) {
  for (size_t i = 0; i < graph->count; i++) {
    TRY(append(queue, graph->commands[i]));
  }
  return ANYDEV_OK;
}

static size_t size_with_data(const anydev_plugin_command *command) {
  size_t size = sizeof *command;
  if (command->kind == ANYDEV_PLUGIN_FILL) size += command->as.fill.pattern_size;
  for (size_t i = 0; command->kind == ANYDEV_PLUGIN_LAUNCH && i < command->as.launch.arg_count;
       i++) {
    const anydev_plugin_arg *arg = &command->as.launch.args[i];
    size += sizeof *arg + (arg->kind == ANYDEV_ARG_VALUE ? arg->size : 0);
  }
  return size;
}

// NULL if there is no memory.
static anydev_plugin_command *duplicate(const anydev_plugin_command *command) {
  anydev_plugin_command *copy = malloc(size_with_data(command));
  if (!copy) return NULL;
  *copy = *command;
  if (copy->kind == ANYDEV_PLUGIN_FILL) {
    copy->as.fill.pattern = memcpy(copy + 1, copy->as.fill.pattern, copy->as.fill.pattern_size);
  }
  if (copy->kind != ANYDEV_PLUGIN_LAUNCH) return copy;
  anydev_plugin_arg *args = (anydev_plugin_arg *)(copy + 1);
  char *values = (char *)(args + copy->as.launch.arg_count);
  for (size_t i = 0; i < copy->as.launch.arg_count; i++) {
    args[i] = command->as.launch.args[i];
    if (args[i].kind != ANYDEV_ARG_VALUE) continue;
    args[i].value = memcpy(values, args[i].value, args[i].size);
    values += args[i].size;
  }
  copy->as.launch.args = args;
  return copy;
}

// ---- Lists

// It stands for a queue that is not in order, so a barrier follows each command.
static anydev_status record(const anydev_plugin_graph *graph, struct recording *recording) {
  anydev_plugin_device *device = graph->device;
  ze_command_list_desc_t description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                        .commandQueueGroupOrdinal = device->queue_group};
  TRY(recording->list ? CALL(device, zeCommandListReset, recording->list)
                      : CALL(device, zeCommandListCreate, device->context, device->handle,
                             &description, &recording->list));
  anydev_plugin_queue recorder = {
      .device = device, .list = recording->list, .lock = OS_MUTEX_INIT(RANK_QUEUE)};
  TRY(append_all(&recorder, graph));
  TRY(CALL(device, zeCommandListClose, recording->list));
  recording->is_current = true;
  return ANYDEV_OK;
}

static bool is_idle(struct recording *recording) {
  if (!recording->end) return true;
  const struct ze_api *api = &recording->end->device->api;
  if (api->zeEventHostSynchronize(recording->end->handle, 0) != ZE_RESULT_SUCCESS) return false;
  level_zero_event_destroy(recording->end);
  recording->end = NULL;
  return true;
}

// NULL if all are running.
static struct recording *find_idle(anydev_plugin_graph *graph) {
  struct recording *outdated = NULL;
  for (struct recording *each = graph->recordings; each < graph->recordings + MAX_LISTS; each++) {
    if (!is_idle(each)) continue;
    if (each->is_current) return each;
    if (!outdated) outdated = each;
  }
  return outdated;
}

// The specification does not say that an in-order list orders the lists that it runs, so there is a
// barrier on each side.
static anydev_status run(anydev_plugin_queue *queue, struct recording *recording) {
  const anydev_plugin_device *device = queue->device;
  TRY(event_obtain(queue->device, false, &recording->end));
  os_lock(&queue->lock);
  anydev_status status = CALL(device, zeCommandListAppendBarrier, queue->list, NULL, 0, NULL);
  if (status == ANYDEV_OK) {
    status = CALL(device, zeCommandListImmediateAppendCommandListsExp, queue->list, 1,
                  &recording->list, NULL, 0, NULL);
  }
  os_unlock(&queue->lock);
  if (status == ANYDEV_OK) return list_signal_when_done(queue, recording->end);
  level_zero_event_destroy(recording->end);
  recording->end = NULL;
  return status;
}

// ---- Graphs

void level_zero_graph_destroy(anydev_plugin_graph *graph) {
  for (struct recording *each = graph->recordings; each < graph->recordings + MAX_LISTS; each++) {
    if (each->list) graph->device->api.zeCommandListDestroy(each->list);
    if (each->end) level_zero_event_destroy(each->end);
  }
  for (size_t i = 0; i < graph->count; i++) {
    free(graph->commands[i]);
  }
  free(graph);
}

anydev_status level_zero_graph_update(anydev_plugin_graph *graph, size_t index,
                                      const anydev_plugin_command *command) {
  if (!can_append(graph->device, command))
    return fail(ANYDEV_ERROR_UNSUPPORTED, "a list cannot have this command");
  free(graph->commands[index]);
  graph->commands[index] = duplicate(command);
  for (size_t i = 0; i < MAX_LISTS; i++) {
    graph->recordings[i].is_current = false;
  }
  return graph->commands[index] ? ANYDEV_OK : fail_no_memory();
}

anydev_status level_zero_graph_create(anydev_plugin_device *device,
                                      const anydev_plugin_command *const *commands, size_t count,
                                      size_t *taken, anydev_plugin_graph **graph) {
  *taken = 0;
  while (device->runs_regular_lists && *taken < count && can_append(device, commands[*taken])) {
    ++*taken;
  }
  if (*taken == 0) return ANYDEV_OK;
  anydev_plugin_graph *created = *graph =
      calloc(1, sizeof *created + *taken * sizeof(anydev_plugin_command *));
  if (!created) return fail_no_memory();
  created->device = device;
  created->count = *taken;
  anydev_status status = ANYDEV_OK;
  for (size_t i = 0; status == ANYDEV_OK && i < *taken; i++) {
    status = level_zero_graph_update(created, i, commands[i]);
  }
  if (status == ANYDEV_OK) status = record(created, &created->recordings[0]);
  if (status != ANYDEV_OK) level_zero_graph_destroy(created);
  return status;
}

anydev_status level_zero_graph_launch(anydev_plugin_queue *queue, anydev_plugin_graph *graph) {
  // Another's list may be of another queue group.
  struct recording *recording = queue->is_foreign ? NULL : find_idle(graph);
  // If an update has made a command wrong, those before it must still run.
  bool has_list = recording && (recording->is_current || record(graph, recording) == ANYDEV_OK);
  return has_list ? run(queue, recording) : append_all(queue, graph);
}
