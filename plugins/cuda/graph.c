// Graphs, as chains of nodes. None is made by capturing a stream, which would restrict what the
// application's threads may call meanwhile.
#include <stdlib.h>

#include "plugins/cuda/backend.h"
#include "plugins/cuda/node.h"

// The card is idle while the host patches a graph. So a long one is launched as a short head and a
// tail, and the tail is patched while the head runs. The seam costs as much as one more node.
enum { LEAST_TO_SPLIT = 64, HEAD_SHARE = 8 };

struct piece {
  struct node *first, *end;
  cu_graph source; // a patch names its node by the handle in this
  cu_executable executable;
  bool has_stale_nodes;
};

struct anydev_plugin_graph {
  const anydev_plugin_device *device;
  struct piece head, tail; // the head may be empty
  struct buffer nodes;     // they move no more once the pieces are set
};

// ---- Pieces

static anydev_status instantiate(struct piece *piece, const anydev_plugin_device *device) {
  if (piece->first == piece->end) return ANYDEV_OK;
  TRY(CALL(device, cuGraphCreate, &piece->source, 0));
  for (struct node *node = piece->first; node < piece->end; node++) {
    TRY(node_add(node, device, piece->source, node > piece->first ? node - 1 : NULL));
  }
  return CALL(device, cuGraphInstantiateWithFlags, &piece->executable, piece->source, 0);
}

static void destroy_piece(const struct piece *piece, const anydev_plugin_device *device) {
  if (piece->executable) (void)IN_CONTEXT(device, cuGraphExecDestroy, piece->executable);
  if (piece->source) (void)IN_CONTEXT(device, cuGraphDestroy, piece->source);
}

// In the device's context.
static cu_result patch_stale_nodes(struct piece *piece, const anydev_plugin_device *device) {
  for (struct node *node = piece->first; node < piece->end; node++) {
    cu_result result = node->is_stale ? node_patch(node, device, piece->executable) : CUDA_SUCCESS;
    if (result != CUDA_SUCCESS) return result;
    node->is_stale = false;
  }
  piece->has_stale_nodes = false;
  return CUDA_SUCCESS;
}

static bool is_being_captured(const anydev_plugin_queue *queue) {
  unsigned state = CU_STREAM_CAPTURE_STATUS_NONE;
  if (queue->is_foreign)
    (void)IN_CONTEXT(queue->device, cuStreamIsCapturing, queue->stream, &state);
  return state != CU_STREAM_CAPTURE_STATUS_NONE;
}

// Single commands join the application's capture, which the launch of a graph would ruin. They also
// stand in for a piece that the driver has failed to patch.
static anydev_status launch_piece(struct piece *piece, anydev_plugin_queue *queue) {
  const anydev_plugin_device *device = queue->device;
  if (piece->has_stale_nodes) (void)RUN_IN_CONTEXT(device, patch_stale_nodes(piece, device));
  if (piece->executable && !piece->has_stale_nodes && !is_being_captured(queue)) {
    return CALL(device, cuGraphLaunch, piece->executable, queue->stream);
  }
  for (const struct node *node = piece->first; node < piece->end; node++) {
    TRY(node_submit(node, queue));
  }
  return ANYDEV_OK;
}

// ---- Graphs

static anydev_status instantiate_pieces(anydev_plugin_graph *graph) {
  struct node *nodes = BUFFER_ITEMS(&graph->nodes, struct node);
  size_t count = BUFFER_COUNT(&graph->nodes, struct node);
  if (count == 0) return ANYDEV_OK;
  struct node *seam = nodes + (count < LEAST_TO_SPLIT ? 0 : count / HEAD_SHARE);
  graph->head = (struct piece){.first = nodes, .end = seam};
  graph->tail = (struct piece){.first = seam, .end = nodes + count};
  TRY(instantiate(&graph->head, graph->device));
  return instantiate(&graph->tail, graph->device);
}

// It stops at a command that is not one node. One that is wrong fails when the core submits it.
// The core then offers all the rest again, so room is made only for those that are taken.
static anydev_status take_commands(anydev_plugin_graph *graph,
                                   const anydev_plugin_command *const *commands, size_t count) {
  for (size_t i = 0; i < count; i++) {
    struct node node = {0};
    anydev_status status = node_describe(&node, graph->device, commands[i]);
    if (status == ANYDEV_OK && !buffer_try_append(&graph->nodes, &node, sizeof node)) {
      status = fail_no_memory();
    }
    if (status == ANYDEV_OK) continue;
    node_free(&node);
    return status == ANYDEV_ERROR_OUT_OF_MEMORY ? status : ANYDEV_OK;
  }
  return ANYDEV_OK;
}

anydev_status cuda_graph_create(anydev_plugin_device *device,
                                const anydev_plugin_command *const *commands, size_t count,
                                size_t *taken, anydev_plugin_graph **graph) {
  anydev_plugin_graph *created = calloc(1, sizeof *created);
  if (!created) return fail_no_memory();
  created->device = device;
  anydev_status status = take_commands(created, commands, count);
  if (status == ANYDEV_OK) status = instantiate_pieces(created);
  *taken = status == ANYDEV_OK ? BUFFER_COUNT(&created->nodes, struct node) : 0;
  *graph = *taken ? created : NULL;
  if (!*taken) cuda_graph_destroy(created);
  return status;
}

void cuda_graph_destroy(anydev_plugin_graph *graph) {
  destroy_piece(&graph->head, graph->device);
  destroy_piece(&graph->tail, graph->device);
  BUFFER_FOR_EACH (struct node, node, &graph->nodes) {
    node_free(node);
  }
  buffer_free(&graph->nodes);
  free(graph);
}

// The driver refuses many changes to a copy or a fill, and the core must hear of that now.
anydev_status cuda_graph_update(anydev_plugin_graph *graph, size_t index,
                                const anydev_plugin_command *command) {
  const anydev_plugin_device *device = graph->device;
  struct node *node = BUFFER_ITEMS(&graph->nodes, struct node) + index;
  struct piece *piece = node < graph->head.end ? &graph->head : &graph->tail;
  TRY(node_describe(node, device, command));
  if (node->kind == ANYDEV_PLUGIN_LAUNCH) {
    node->is_stale = piece->has_stale_nodes = true;
    return ANYDEV_OK;
  }
  cu_result result = RUN_IN_CONTEXT(device, node_patch(node, device, piece->executable));
  return cuda_check(&device->api, "the update of a node", result);
}

anydev_status cuda_graph_launch(anydev_plugin_queue *queue, anydev_plugin_graph *graph) {
  TRY(launch_piece(&graph->head, queue));
  return launch_piece(&graph->tail, queue);
}
