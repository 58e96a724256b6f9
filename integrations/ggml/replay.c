#include "integrations/ggml/replay.h"

#include "integrations/ggml/operations.h"

enum { FEWEST_NODES = 4 };

static size_t live_count(const struct replays *replays) {
  return MIN(replays->count, MAX_REPLAYS);
}

static struct replay *find(struct replays *replays, const struct replay *wanted) {
  for (struct replay *replay = replays->all; replay < replays->all + live_count(replays);
       replay++) {
    if (replay->work == wanted->work && replay->first_node == wanted->first_node &&
        replay->node_count == wanted->node_count) {
      return replay;
    }
  }
  return NULL;
}

static anydev_status record(struct replay *replay, struct work *work,
                            const struct ggml_cgraph *graph) {
  replay->uid = 0;
  TRY(anydev_graph_begin(work->queue));
  anydev_status status = operations_submit(work, graph);
  TRY(replay->graph ? anydev_graph_update(work->queue, replay->graph)
                    : anydev_graph_end(work->queue, &replay->graph));
  if (status == ANYDEV_OK) replay->uid = graph->uid;
  return status;
}

anydev_status replays_submit(struct replays *replays, struct work *work,
                             const struct ggml_cgraph *graph) {
  if (graph->n_nodes < FEWEST_NODES) return operations_submit(work, graph);
  struct replay seen = {work, graph->nodes[0], graph->n_nodes, 0, NULL};
  struct replay *replay = find(replays, &seen);
  if (!replay) {
    replay = &replays->all[replays->count++ % MAX_REPLAYS];
    anydev_graph_destroy(replay->graph);
    *replay = seen;
    return operations_submit(work, graph);
  }
  // ggml keeps a graph's uid for as long as nothing in it changes.
  if (!graph->uid || graph->uid != replay->uid) TRY(record(replay, work, graph));
  return anydev_graph_launch(work->queue, replay->graph);
}

void replays_forget(struct replays *replays) {
  for (size_t i = 0; i < live_count(replays); i++) {
    anydev_graph_destroy(replays->all[i].graph);
    replays->all[i].graph = NULL;
  }
  replays->count = 0;
}
