#include "integrations/ggml/operations.h"

#include "integrations/ggml/ops/operation.h"

static const struct operation *const operations[GGML_OP_COUNT] = {
    [GGML_OP_ADD] = &formula_operation,
    [GGML_OP_ADD_ID] = &add_id_operation,
    [GGML_OP_ARGSORT] = &sort_operation,
    [GGML_OP_CLAMP] = &formula_operation,
    [GGML_OP_CONCAT] = &concat_operation,
    [GGML_OP_CONT] = &copy_operation,
    [GGML_OP_COS] = &formula_operation,
    [GGML_OP_CPY] = &copy_operation,
    [GGML_OP_DIV] = &formula_operation,
    [GGML_OP_DUP] = &copy_operation,
    [GGML_OP_FILL] = &formula_operation,
    [GGML_OP_FLASH_ATTN_EXT] = &attention_operation,
    [GGML_OP_GATED_DELTA_NET] = &delta_rule_operation,
    [GGML_OP_GET_ROWS] = &get_rows_operation,
    [GGML_OP_GLU] = &gate_operation,
    [GGML_OP_IM2COL] = &im2col_operation,
    [GGML_OP_L2_NORM] = &norm_operation,
    [GGML_OP_LOG] = &formula_operation,
    [GGML_OP_MEAN] = &sum_operation,
    [GGML_OP_MUL] = &formula_operation,
    [GGML_OP_MUL_MAT] = &product_operation,
    [GGML_OP_MUL_MAT_ID] = &product_operation,
    [GGML_OP_NORM] = &norm_operation,
    [GGML_OP_PAD] = &pad_operation,
    [GGML_OP_REPEAT] = &copy_operation,
    [GGML_OP_RMS_NORM] = &norm_operation,
    [GGML_OP_ROPE] = &rope_operation,
    [GGML_OP_SCALE] = &formula_operation,
    [GGML_OP_SET_ROWS] = &set_rows_operation,
    [GGML_OP_SIN] = &formula_operation,
    [GGML_OP_SOFT_MAX] = &softmax_operation,
    [GGML_OP_SQR] = &formula_operation,
    [GGML_OP_SQRT] = &formula_operation,
    [GGML_OP_SSM_CONV] = &convolution_operation,
    [GGML_OP_SUB] = &formula_operation,
    [GGML_OP_SUM_ROWS] = &sum_operation,
    [GGML_OP_TOP_K] = &sort_operation,
    [GGML_OP_UNARY] = &formula_operation,
};

// ---- What is supported

// Kernels count in 32 bits within a dimension, and across a tensor's matrices.
static bool is_countable(const struct ggml_tensor *tensor) {
  return !tensor || (tensor->ne[0] <= INT32_MAX && ggml_nrows(tensor) < INT32_MAX);
}

bool operations_support(const struct ggml_tensor *node) {
  if (ggml_op_is_empty(node->op)) return true;
  const struct operation *operation = operations[node->op];
  bool is_supported = operation && is_countable(node);
  for (int i = 0; i < GGML_MAX_SRC; i++) {
    is_supported &= is_countable(node->src[i]);
  }
  return is_supported && operation->supports(node);
}

// ---- Joining nodes

static bool is_to_be_computed(const struct ggml_tensor *node) {
  return !ggml_op_is_empty(node->op) && !ggml_is_empty(node) &&
         node->flags & GGML_TENSOR_FLAG_COMPUTE;
}

static bool overlap(const struct ggml_tensor *left, const struct ggml_tensor *right) {
  uintptr_t starts[] = {(uintptr_t)left->data, (uintptr_t)right->data};
  return starts[0] < starts[1] + ggml_nbytes(right) && starts[1] < starts[0] + ggml_nbytes(left);
}

// ggml may have put a later node where an earlier one's source was.
static bool would_spoil(const struct ggml_tensor *result, const struct ggml_tensor *source,
                        bool may_coincide) {
  if (!source || !overlap(result, source)) return false;
  return !may_coincide || result->data != source->data || !ggml_are_same_layout(result, source);
}

// If the next node is `op` of this one, which nothing else needs, returns its other operand.
static const struct ggml_tensor *find_partner(const struct ggml_cgraph *graph, int index,
                                              enum ggml_op op, const struct step *step) {
  if (index + 1 == graph->n_nodes) return NULL;
  const struct ggml_tensor *node = graph->nodes[index];
  const struct ggml_tensor *next = graph->nodes[index + 1];
  if (next->op != op || (next->src[0] != node && next->src[1] != node) || !is_to_be_computed(next))
    return NULL;
  const struct ggml_tensor *partner = next->src[next->src[0] == node];
  if (format_of(next) != F32 || format_of(node) != F32 || format_of(partner) != F32 ||
      !ggml_are_same_shape(node, next) || partner->ne[0] != node->ne[0] || !has_packed_rows(next) ||
      !has_packed_rows(partner) || !ggml_node_has_n_uses(graph, index, 1)) {
    return NULL;
  }
  bool may_coincide = operations[step->node->op]->may_overwrite_source;
  for (int i = 0; i < GGML_MAX_SRC; i++) {
    if (would_spoil(next, step->node->src[i], may_coincide)) return NULL;
  }
  return would_spoil(next, step->gain, true) ? NULL : partner;
}

// Leaves `index` at the step's last node.
static struct step take_step(const struct ggml_cgraph *graph, int *index) {
  struct step step = {.node = graph->nodes[*index]};
  const struct operation *operation = operations[step.node->op];
  if (operation->takes_gain) step.gain = find_partner(graph, *index, GGML_OP_MUL, &step);
  *index += step.gain != NULL;
  // With experts, the result is cleared first, and may be where the bias is.
  if (operation->takes_bias && step.node->op != GGML_OP_MUL_MAT_ID)
    step.bias = find_partner(graph, *index, GGML_OP_ADD, &step);
  *index += step.bias != NULL;
  step.result = graph->nodes[*index];
  return step;
}

anydev_status operations_submit(struct work *work, const struct ggml_cgraph *graph) {
  work->rounded = NULL;
  for (int i = 0; i < graph->n_nodes; i++) {
    const struct ggml_tensor *node = graph->nodes[i];
    if (!is_to_be_computed(node)) continue;
    if (!operations_support(node)) {
      GGML_LOG_ERROR("anydev: the %s named \"%s\" is not supported\n", ggml_op_desc(node),
                     node->name);
      return ANYDEV_ERROR_UNSUPPORTED;
    }
    struct step step = take_step(graph, &i);
    TRY(operations[node->op]->submit(work, &step));
    if (would_spoil(step.result, work->rounded, false)) work->rounded = NULL;
  }
  return ANYDEV_OK;
}
