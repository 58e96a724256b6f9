// Joining nodes that one kernel can do.
#include "integrations/ggml/ops/operation.h"

bool is_to_be_computed(const struct ggml_tensor *node) {
  return !ggml_op_is_empty(node->op) && !ggml_is_empty(node) &&
         node->flags & GGML_TENSOR_FLAG_COMPUTE;
}

static bool overlap(const struct ggml_tensor *left, const struct ggml_tensor *right) {
  uintptr_t starts[] = {(uintptr_t)left->data, (uintptr_t)right->data};
  return starts[0] < starts[1] + ggml_nbytes(right) && starts[1] < starts[0] + ggml_nbytes(left);
}

bool would_spoil(const struct ggml_tensor *result, const struct ggml_tensor *source,
                 bool may_coincide) {
  if (!source || !overlap(result, source)) return false;
  return !may_coincide || result->data != source->data || !ggml_are_same_layout(result, source);
}

static bool would_spoil_sources(const struct ggml_tensor *result, const struct ggml_tensor *node,
                                bool may_coincide) {
  for (int i = 0; i < GGML_MAX_SRC; i++) {
    if (would_spoil(result, node->src[i], may_coincide)) return true;
  }
  return false;
}

static bool would_spoil_step(const struct ggml_tensor *result, const struct step *step) {
  const struct ggml_tensor *others[] = {step->gain, step->bias, step->gates, step->targets,
                                        step->result};
  for (size_t i = 0; i < COUNT_OF(others); i++) {
    if (would_spoil(result, others[i], false)) return true;
  }
  return would_spoil_sources(result, step->node, false);
}

bool are_independent(const struct step *one, const struct step *other) {
  return !would_spoil_step(one->result, other) && !would_spoil_step(other->result, one);
}

// If the next node is `op` of this one, which nothing else needs, returns its other operand.
static const struct ggml_tensor *find_partner(const struct ggml_cgraph *graph, int index,
                                              enum ggml_op op, const struct step *step,
                                              bool may_coincide) {
  if (index + 1 == graph->n_nodes) return NULL;
  const struct ggml_tensor *node = graph->nodes[index];
  const struct ggml_tensor *next = graph->nodes[index + 1];
  if (next->op != op || (next->src[0] != node && next->src[1] != node) || !is_to_be_computed(next))
    return NULL;
  const struct ggml_tensor *partner = next->src[next->src[0] == node];
  if (format_of(next) != F32 || format_of(node) != F32 || format_of(partner) != F32 ||
      !ggml_are_same_shape(node, next) || partner->ne[0] != node->ne[0] || !has_packed_rows(next) ||
      !has_packed_rows(partner) || !repeats_only_single_rows(partner, node) ||
      !ggml_node_has_n_uses(graph, index, 1)) {
    return NULL;
  }
  if (would_spoil_sources(next, step->node, may_coincide)) return NULL;
  return would_spoil(next, step->gain, true) ? NULL : partner;
}

// Two products of the same inputs, and then a gate of the two. A product guards its own inputs.
static bool take_gate(const struct work *work, const struct ggml_cgraph *graph, int index,
                      struct step *step) {
  const struct ggml_tensor *one = graph->nodes[index];
  const struct ggml_tensor *other = graph->nodes[index + 1];
  const struct ggml_tensor *last = graph->nodes[index + 2];
  if (last->op != GGML_OP_GLU || !is_to_be_computed(last) || other->op != one->op) return false;
  const struct ggml_tensor *gate = last->src[0];
  const struct ggml_tensor *gated = last->src[1];
  if (!(gate == one && gated == other) && !(gate == other && gated == one)) return false;
  if (one->src[1] != other->src[1] || one->src[2] != other->src[2] ||
      !ggml_are_same_layout(one->src[0], other->src[0]) || !ggml_node_has_n_uses(graph, index, 1) ||
      !ggml_node_has_n_uses(graph, index + 1, 1) || !product_takes_gate(work, one, other, last) ||
      would_spoil(last, one->src[0], false) || would_spoil(last, other->src[0], false) ||
      would_spoil(last, one->src[2], false)) {
    return false;
  }
  *step = (struct step){.node = gated, .gates = gate->src[0], .result = last};
  return true;
}

// A rotation, a view of it with a row for each token, and the move of those rows into a cache.
static bool take_targets(const struct ggml_cgraph *graph, int index, struct step *step) {
  const struct ggml_tensor *node = graph->nodes[index];
  const struct ggml_tensor *view = graph->nodes[index + 1];
  const struct ggml_tensor *last = graph->nodes[index + 2];
  if (last->op != GGML_OP_SET_ROWS || !is_to_be_computed(last) || last->src[0] != view ||
      view->op != GGML_OP_VIEW || view->src[0] != node || view->data != node->data ||
      !ggml_is_contiguous(node) || !ggml_is_contiguous(view) || node->ne[3] != 1 ||
      view->ne[0] != node->ne[0] * node->ne[1] || view->ne[1] != node->ne[2] || !has_floats(last) ||
      !has_packed_rows(last) || !ggml_node_has_n_uses(graph, index, 1) ||
      ggml_node_get_use_count(graph, index + 1) != 1 || view->flags & GGML_TENSOR_FLAG_OUTPUT ||
      would_spoil_sources(last, node, false)) {
    return false;
  }
  step->targets = last->src[1];
  step->result = last;
  return true;
}

struct step take_step(const struct work *work, const struct operation *operation,
                      const struct ggml_cgraph *graph, int *index) {
  struct step step = {.node = graph->nodes[*index]};
  if (*index + 2 < graph->n_nodes &&
      ((operation->takes_gates && take_gate(work, graph, *index, &step)) ||
       (operation->takes_targets && take_targets(graph, *index, &step)))) {
    *index += 2;
    return step;
  }
  bool may_coincide = operation->may_overwrite_source;
  if (operation->takes_gain)
    step.gain = find_partner(graph, *index, GGML_OP_MUL, &step, may_coincide);
  *index += step.gain != NULL;
  // With experts, the result is cleared first, and may be where the bias is.
  if (operation->takes_bias && step.node->op != GGML_OP_MUL_MAT_ID)
    step.bias = find_partner(graph, *index, GGML_OP_ADD, &step, may_coincide);
  *index += step.bias != NULL;
  step.result = graph->nodes[*index];
  return step;
}
