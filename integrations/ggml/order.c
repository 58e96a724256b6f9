#include "integrations/ggml/order.h"

// The queries, keys and values of attention are no further apart than this.
enum { LOOK_AHEAD = 16 };

static bool is_given(const struct ggml_tensor *tensor) {
  return tensor->op == GGML_OP_NONE && !tensor->view_src;
}

static bool is_projection(const struct ggml_tensor *node) {
  return node->op == GGML_OP_MUL_MAT && is_given(node->src[0]);
}

// Of the nodes of the projection at `index`, which may have a bias.
static int count_nodes(const struct ggml_cgraph *graph, int index) {
  const struct ggml_tensor *next = index + 1 < graph->n_nodes ? graph->nodes[index + 1] : NULL;
  bool adds_bias = next && next->op == GGML_OP_ADD && next->src[0] == graph->nodes[index] &&
                   is_given(next->src[1]);
  return 1 + adds_bias;
}

static void move_up(struct ggml_cgraph *graph, int to, int from) {
  struct ggml_tensor *node = graph->nodes[from];
  for (; from > to; from--) {
    graph->nodes[from] = graph->nodes[from - 1];
  }
  graph->nodes[to] = node;
}

// Moves siblings up to `place`, and returns the place after them. None passes a node that works in
// place, which may be changing what it reads.
static int gather(struct ggml_cgraph *graph, const struct ggml_tensor *first, int place,
                  bool of_any_type) {
  for (int i = place, end = MIN(place + LOOK_AHEAD, graph->n_nodes); i < end; i++) {
    const struct ggml_tensor *node = graph->nodes[i];
    if (node->view_src && !ggml_op_is_empty(node->op)) break;
    if (!is_projection(node) || node->src[1] != first->src[1]) continue;
    if (!of_any_type && node->src[0]->type != first->src[0]->type) continue;
    for (int n = 0, count = count_nodes(graph, i); n < count; n++) {
      move_up(graph, place++, i + n);
    }
  }
  return place;
}

// Those with one type of weights go first, since only they can share a launch.
void order_gather_siblings(struct ggml_cgraph *graph) {
  for (int i = 0; i < graph->n_nodes;) {
    const struct ggml_tensor *node = graph->nodes[i];
    if (!is_projection(node)) {
      i++;
      continue;
    }
    i = gather(graph, node, i + count_nodes(graph, i), false);
    i = gather(graph, node, i, true);
  }
}
