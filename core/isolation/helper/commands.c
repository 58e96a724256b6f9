#include "core/isolation/helper/commands.h"

#include <stdlib.h>

#include "base/wire.h"
#include "core/isolation/helper/memory.h"
#include "core/isolation/helper/queue.h"
#include "formats/image_view.h"

// ---- Making a command fit for the plugin, where it lies

static void take_args(struct job *job, anydev_plugin_launch *launch) {
  anydev_plugin_arg *args = operand_take(&job->operands, launch->arg_count * sizeof *args);
  launch->args = args;
  for (anydev_plugin_arg *arg = args; arg < args + launch->arg_count; arg++) {
    span_resolve(&arg->memory);
    if (arg->kind != ANYDEV_ARG_VALUE) continue;
    void *value = operand_take(&job->operands, arg->size);
    arg->value = value;
    // The application may have only a stand-in for the pixels of an image.
    if (arg->memory.owner) ((struct image_view *)value)->address = (uintptr_t)arg->memory.address;
  }
}

static const anydev_plugin_command *take_command(struct job *job) {
  anydev_plugin_command *command = TAKE(&job->operands, anydev_plugin_command);
  if (command->kind == ANYDEV_PLUGIN_LAUNCH) {
    take_args(job, &command->as.launch);
  } else if (command->kind == ANYDEV_PLUGIN_COPY) {
    span_resolve(&command->as.copy.to);
    span_resolve(&command->as.copy.from);
  } else {
    span_resolve(&command->as.fill.to);
    command->as.fill.pattern = operand_take(&job->operands, command->as.fill.pattern_size);
  }
  return command;
}

// ---- Single commands

static anydev_status submit_launch(anydev_plugin_queue *queue, const anydev_plugin_launch *launch) {
  if (launch->offset[0] | launch->offset[1] | launch->offset[2]) {
    return OPTIONAL_SLOT(launch_offset, worker.device, queue, launch);
  }
  return slot_result(worker.table->launch(worker.device, queue, launch->kernel, &launch->range,
                                          launch->args, launch->arg_count));
}

anydev_status serve_command(struct job *job) {
  anydev_plugin_queue *queue = queue_of(job)->native;
  const anydev_plugin_command *command = take_command(job);
  if (command->kind == ANYDEV_PLUGIN_LAUNCH) return submit_launch(queue, &command->as.launch);
  if (command->kind == ANYDEV_PLUGIN_FILL) {
    const anydev_plugin_fill *fill = &command->as.fill;
    return OPTIONAL_SLOT(fill, worker.device, queue, &fill->to, fill->pattern, fill->pattern_size);
  }
  const anydev_plugin_copy *copy = &command->as.copy;
  if (copy->rows > 1) return OPTIONAL_SLOT(copy_2d, worker.device, queue, copy);
  return slot_result(worker.table->copy(worker.device, queue, &copy->to, &copy->from));
}

anydev_status serve_image_copy(struct job *job) {
  anydev_plugin_image_copy *copy = TAKE(&job->operands, anydev_plugin_image_copy);
  span_resolve(&copy->memory);
  return slot_result(worker.table->image_copy(worker.device, queue_of(job)->native, copy));
}

// ---- Graphs

anydev_status serve_graph_create(struct job *job) {
  size_t count = *TAKE(&job->operands, size_t);
  const anydev_plugin_command **commands = malloc(count * sizeof(void *));
  if (!commands) return fail_no_memory();
  for (size_t i = 0; i < count; i++) {
    commands[i] = take_command(job);
  }
  size_t taken = 0;
  anydev_plugin_graph *graph = NULL;
  anydev_status status = worker.table->graph_create(worker.device, commands, count, &taken, &graph);
  free(commands);
  wire_put_number(job->results, taken);
  wire_put_number(job->results, (uintptr_t)graph);
  return slot_result(status);
}

anydev_status serve_graph_update(struct job *job) {
  anydev_plugin_graph *graph = *TAKE(&job->operands, void *);
  size_t index = *TAKE(&job->operands, size_t);
  return slot_result(worker.table->graph_update(graph, index, take_command(job)));
}

anydev_status serve_graph_destroy(struct job *job) {
  worker.table->graph_destroy(*TAKE(&job->operands, void *));
  return ANYDEV_OK;
}

anydev_status serve_graph_launch(struct job *job) {
  anydev_plugin_graph *graph = *TAKE(&job->operands, void *);
  return slot_result(worker.table->graph_launch(queue_of(job)->native, graph));
}
