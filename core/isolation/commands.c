#include "core/isolation/commands.h"

#include <stdlib.h>

#include "core/isolation/memory.h"
#include "core/isolation/objects.h"

// NOLINTBEGIN(performance-no-int-to-ptr): the worker's addresses

// ---- Writing a command for the worker

static anydev_status name_if_owned(anydev_plugin_span *span, const struct link *link) {
  return span->owner ? span_name(span, link) : ANYDEV_OK;
}

static anydev_status name_image(const anydev_plugin_image *image, const struct link *link,
                                void **name) {
  *name = (void *)image->remote;
  return image->link == link ? ANYDEV_OK : fail_outdated("the image");
}

// The arguments, and then each value.
static anydev_status put_args(struct buffer *request, const anydev_plugin_launch *launch,
                              const struct link *link) {
  anydev_plugin_arg *args = operand_put(request, launch->args, launch->arg_count * sizeof *args);
  for (size_t i = 0; args && i < launch->arg_count; i++) {
    anydev_plugin_span *span = &args[i].memory;
    TRY(args[i].kind == ANYDEV_ARG_IMAGE ? name_image(span->handle, link, &span->handle)
                                         : name_if_owned(span, link));
  }
  for (size_t i = 0; i < launch->arg_count; i++) {
    const anydev_plugin_arg *arg = &launch->args[i];
    if (arg->kind == ANYDEV_ARG_VALUE) operand_put(request, arg->value, arg->size);
  }
  return ANYDEV_OK;
}

static anydev_status put_command(struct buffer *request, const anydev_plugin_command *command,
                                 const struct link *link) {
  anydev_plugin_command *copy = operand_put(request, command, sizeof *command);
  if (!copy) return fail_slot_no_memory();
  if (command->kind == ANYDEV_PLUGIN_LAUNCH) {
    const anydev_plugin_kernel *kernel = command->as.launch.kernel;
    if (UNLIKELY(kernel->link != link)) return fail_outdated("the kernel's program");
    copy->as.launch.kernel = (void *)kernel->remote;
    return put_args(request, &command->as.launch, link);
  }
  if (command->kind == ANYDEV_PLUGIN_COPY) {
    TRY(name_if_owned(&copy->as.copy.to, link));
    return name_if_owned(&copy->as.copy.from, link);
  }
  TRY(span_name(&copy->as.fill.to, link));
  operand_put(request, command->as.fill.pattern, command->as.fill.pattern_size);
  return ANYDEV_OK;
}

// ---- Single commands. Those that a plugin may decline wait for its answer.

static anydev_status submit(anydev_plugin_queue *queue, const anydev_plugin_command *command,
                            const struct label *label, bool wants_reply) {
  struct buffer *request;
  TRY(command_begin(queue, DO_COMMAND, wants_reply, &request));
  return command_end(queue, put_command(request, command, queue->link), label, NULL);
}

anydev_status proxy_launch(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                           anydev_plugin_kernel *kernel, const anydev_range *range,
                           const anydev_plugin_arg *args, size_t arg_count) {
  (void)proxy;
  anydev_plugin_command command = {ANYDEV_PLUGIN_LAUNCH,
                                   .as.launch = {kernel, *range, {0}, args, arg_count}};
  return submit(queue, &command, &kernel->label, !kernel->has_params);
}

anydev_status proxy_launch_offset(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                                  const anydev_plugin_launch *launch) {
  (void)proxy;
  anydev_plugin_command command = {ANYDEV_PLUGIN_LAUNCH, .as.launch = *launch};
  return submit(queue, &command, &launch->kernel->label, true);
}

anydev_status proxy_fill(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                         const anydev_plugin_span *to, const void *pattern, size_t pattern_size) {
  (void)proxy;
  static const struct label label = {.text = "a fill"};
  anydev_plugin_command command = {ANYDEV_PLUGIN_FILL, .as.fill = {*to, pattern, pattern_size}};
  return submit(queue, &command, &label, true);
}

anydev_status submit_copy(anydev_plugin_queue *queue, const anydev_plugin_copy *copy) {
  static const struct label label = {.text = "a copy"};
  anydev_plugin_command command = {ANYDEV_PLUGIN_COPY, .as.copy = *copy};
  return submit(queue, &command, &label, copy->rows > 1);
}

anydev_status submit_image_copy(anydev_plugin_queue *queue, const anydev_plugin_image_copy *copy) {
  static const struct label label = {.text = "a copy of an image"};
  anydev_plugin_image_copy named = *copy;
  void *image;
  TRY(name_image(copy->image, queue->link, &image));
  named.image = image;
  TRY(name_if_owned(&named.memory, queue->link));
  struct buffer *request;
  TRY(command_begin(queue, DO_IMAGE_COPY, true, &request));
  operand_put(request, &named, sizeof named);
  return command_end(queue, ANYDEV_OK, &label, NULL);
}

// NOLINTEND(performance-no-int-to-ptr)

// ---- Graphs

struct anydev_plugin_graph {
  struct link *link;
  remote remote;
  size_t count;
  struct ticket last_launch; // which the worker must serve before anything else of the graph's
};

static anydev_status read_graph(void *context, struct wire_reader *reply) {
  anydev_plugin_graph *graph = context;
  uint64_t taken = wire_get_number(reply);
  reply->failed |= taken > graph->count;
  graph->count = taken;
  graph->remote = wire_get_number(reply);
  return ANYDEV_OK;
}

static anydev_status create_in_worker(anydev_plugin_graph *graph,
                                      const anydev_plugin_command *const *commands) {
  struct channel *channel;
  TRY(question_begin(graph->link, DO_GRAPH_CREATE, &channel));
  operand_put(&channel->request, &graph->count, sizeof graph->count);
  anydev_status status = ANYDEV_OK;
  for (size_t i = 0; i < graph->count && status == ANYDEV_OK; i++) {
    status = put_command(&channel->request, commands[i], graph->link);
  }
  return question_end(channel, status, read_graph, graph);
}

anydev_status proxy_graph_create(anydev_plugin_device *proxy,
                                 const anydev_plugin_command *const *commands, size_t count,
                                 size_t *taken, anydev_plugin_graph **graph) {
  anydev_plugin_graph *created = malloc(sizeof *created);
  if (!created) return fail_slot_no_memory();
  *created = (anydev_plugin_graph){proxy_link(proxy), .count = count};
  anydev_status status = create_in_worker(created, commands);
  *taken = status == ANYDEV_OK ? created->count : 0;
  if (*taken) {
    *graph = created;
  } else {
    link_release(created->link);
    free(created);
  }
  return status;
}

void proxy_graph_destroy(anydev_plugin_graph *graph) {
  question_destroy(graph->link, DO_GRAPH_DESTROY, graph->remote);
  link_release(graph->link);
  free(graph);
}

anydev_status proxy_graph_update(anydev_plugin_graph *graph, size_t index,
                                 const anydev_plugin_command *command) {
  ticket_await(graph->last_launch);
  struct channel *channel;
  TRY(question_begin(graph->link, DO_GRAPH_UPDATE, &channel));
  operand_put(&channel->request, &graph->remote, sizeof graph->remote);
  operand_put(&channel->request, &index, sizeof index);
  return question_end(channel, put_command(&channel->request, command, graph->link), NULL, NULL);
}

anydev_status proxy_graph_launch(anydev_plugin_queue *queue, anydev_plugin_graph *graph) {
  static const struct label label = {.text = "a graph"};
  if (graph->link != queue->link) return fail_outdated("the graph");
  struct buffer *request;
  TRY(command_begin(queue, DO_GRAPH_LAUNCH, false, &request));
  if (graph->last_launch.channel != queue->channel) ticket_await(graph->last_launch);
  operand_put(request, &graph->remote, sizeof graph->remote);
  return command_end(queue, ANYDEV_OK, &label, &graph->last_launch);
}
