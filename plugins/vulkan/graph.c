// Graphs, as command buffers that a batch calls.
#include <stdlib.h>

#include "plugins/vulkan/backend.h"

struct anydev_plugin_graph {
  struct recording recording;
};

// Each launch of a kernel that prints needs memory of its own.
static bool can_record(const anydev_plugin_command *command) {
  if (command->kind == ANYDEV_PLUGIN_LAUNCH) return !command->as.launch.kernel->code.prints;
  if (command->kind == ANYDEV_PLUGIN_FILL) return can_record_fill(&command->as.fill);
  return command->kind == ANYDEV_PLUGIN_COPY;
}

static anydev_status record_all(struct recording *recording,
                                const anydev_plugin_command *const *commands, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const anydev_plugin_command *command = commands[i];
    if (i) record_barrier(recording, command->kind == ANYDEV_PLUGIN_LAUNCH ? LAUNCHES : TRANSFERS);
    if (command->kind == ANYDEV_PLUGIN_LAUNCH) TRY(record_launch(recording, &command->as.launch));
    if (command->kind == ANYDEV_PLUGIN_COPY) record_copy(recording, &command->as.copy);
    if (command->kind == ANYDEV_PLUGIN_FILL) record_fill(recording, &command->as.fill);
  }
  return ASK(&recording->device->api, vkEndCommandBuffer, recording->commands);
}

anydev_status vulkan_graph_create(anydev_plugin_device *device,
                                  const anydev_plugin_command *const *commands, size_t count,
                                  size_t *taken, anydev_plugin_graph **graph) {
  *taken = 0;
  while (*taken < count && can_record(commands[*taken])) {
    ++*taken;
  }
  if (!*taken) return ANYDEV_OK;
  *graph = calloc(1, sizeof **graph);
  if (!*graph) return fail_no_memory();
  anydev_status status = recording_begin(&(*graph)->recording, device, true);
  if (status == ANYDEV_OK) status = record_all(&(*graph)->recording, commands, *taken);
  if (status != ANYDEV_OK) vulkan_graph_destroy(*graph);
  return status;
}

void vulkan_graph_destroy(anydev_plugin_graph *graph) {
  recording_destroy(&graph->recording);
  free(graph);
}

anydev_status vulkan_graph_update(anydev_plugin_graph *graph, size_t index,
                                  const anydev_plugin_command *command) {
  (void)graph, (void)index, (void)command;
  return fail(ANYDEV_ERROR_UNSUPPORTED, "a command buffer cannot be changed");
}

anydev_status vulkan_graph_launch(anydev_plugin_queue *queue, anydev_plugin_graph *graph) {
  struct recording *batch;
  TRY(queue_enter(queue, ANY_STAGE, &batch));
  batch->device->api.vkCmdExecuteCommands(batch->commands, 1, &graph->recording.commands);
  batch->pipeline = VK_NULL_HANDLE;
  return queue_leave(queue, ANYDEV_OK);
}
