// The fake plugin's graphs, which submit their commands again through its other slots. Like a
// driver, it takes no fill with a long pattern.
#include <stdlib.h>
#include <string.h>

#include "internal.h"

struct node {
  anydev_plugin_command command;
  anydev_plugin_arg args[FAKE_MAX_ARGS];
  char values[FAKE_MAX_ARGS][FAKE_MAX_VALUE];
};

struct anydev_plugin_graph {
  anydev_plugin_device *device;
  atomic_int pending_replays, callers;
  bool has_failed;
  size_t count;
  struct node nodes[];
};

static bool takes(const anydev_plugin_command *command) {
  if (command->kind == ANYDEV_PLUGIN_FILL) return command->as.fill.pattern_size <= 4;
  return command->kind == ANYDEV_PLUGIN_COPY || command->as.launch.arg_count <= FAKE_MAX_ARGS;
}

static void keep(struct node *node, const anydev_plugin_command *command) {
  node->command = *command;
  if (command->kind == ANYDEV_PLUGIN_FILL) {
    anydev_plugin_fill *fill = &node->command.as.fill;
    fill->pattern = memcpy(node->values[0], fill->pattern, fill->pattern_size);
  }
  if (command->kind != ANYDEV_PLUGIN_LAUNCH) return;
  node->command.as.launch.args = node->args;
  for (size_t i = 0; i < command->as.launch.arg_count; i++) {
    anydev_plugin_arg *arg = &node->args[i];
    *arg = command->as.launch.args[i];
    if (arg->kind != ANYDEV_ARG_VALUE) continue;
    arg->value = memcpy(node->values[i], arg->value, MIN(arg->size, FAKE_MAX_VALUE));
  }
}

static anydev_status create(anydev_plugin_device *device,
                            const anydev_plugin_command *const *commands, size_t count,
                            size_t *taken, anydev_plugin_graph **graph) {
  for (*taken = 0; *taken < count && takes(commands[*taken]);) {
    ++*taken;
  }
  if (*taken == 0) return ANYDEV_OK;
  *graph = calloc(1, sizeof **graph + *taken * sizeof(struct node));
  if (!*graph) return fail_no_memory();
  (*graph)->device = device;
  (*graph)->count = *taken;
  for (size_t i = 0; i < *taken; i++) {
    keep(&(*graph)->nodes[i], commands[i]);
  }
  fake_control.graph_creations++;
  fake_control.live_graphs++;
  return ANYDEV_OK;
}

static void destroy(anydev_plugin_graph *graph) {
  insist(!graph->pending_replays, "a graph outlives its replays");
  fake_control.live_graphs--;
  free(graph);
}

static anydev_status update(anydev_plugin_graph *graph, size_t index,
                            const anydev_plugin_command *command) {
  insist(graph->callers++ == 0, "the slots of one graph never overlap");
  const anydev_plugin_command *old = &graph->nodes[index].command;
  insist(
      index < graph->count && old->kind == command->kind &&
          (old->kind != ANYDEV_PLUGIN_LAUNCH || old->as.launch.kernel == command->as.launch.kernel),
      "an update keeps the kind and the kernel");
  graph->has_failed = !takes(command);
  if (!graph->has_failed) keep(&graph->nodes[index], command);
  fake_control.graph_updates++;
  graph->callers--;
  return graph->has_failed ? fail(ANYDEV_ERROR_UNSUPPORTED, "not this command") : ANYDEV_OK;
}

static anydev_status replay(anydev_plugin_device *device, anydev_plugin_queue *queue,
                            const anydev_plugin_command *command) {
  if (command->kind == ANYDEV_PLUGIN_COPY) return fake_copy_2d(device, queue, &command->as.copy);
  if (command->kind == ANYDEV_PLUGIN_LAUNCH) {
    return fake_launch_offset(device, queue, &command->as.launch);
  }
  const anydev_plugin_fill *fill = &command->as.fill;
  return fake_fill(device, queue, &fill->to, fill->pattern, fill->pattern_size);
}

static void end_replay(void *context) {
  ((anydev_plugin_graph *)context)->pending_replays--;
}

static anydev_status launch(anydev_plugin_queue *queue, anydev_plugin_graph *graph) {
  insist(graph->callers++ == 0, "the slots of one graph never overlap");
  insist(!graph->has_failed, "a graph is not launched after a failed update");
  anydev_status status = ANYDEV_OK;
  for (size_t i = 0; status == ANYDEV_OK && i < graph->count; i++) {
    status = replay(graph->device, queue, &graph->nodes[i].command);
  }
  graph->pending_replays++;
  fake_call(graph->device, queue, end_replay, graph);
  fake_control.graph_launches++;
  graph->callers--;
  return status;
}

void fake_add_graph_slots(anydev_plugin *table) {
  table->graph_create = create;
  table->graph_destroy = destroy;
  table->graph_update = update;
  table->graph_launch = launch;
}
