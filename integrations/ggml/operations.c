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

// ---- Submitting

static bool may_join(const struct work *work, const struct band *band, const struct step *step) {
  const struct operation *leader = operations[band->steps[0].node->op];
  bool may = leader->admits && band->count < MAX_BAND && leader->admits(work, band, step);
  for (size_t i = 0; may && i < band->count; i++) {
    may = are_independent(&band->steps[i], step);
  }
  return may;
}

// Leaves it empty.
static anydev_status submit_band(struct work *work, struct band *band) {
  const struct operation *leader = operations[band->steps[0].node->op];
  TRY(band->count > 1 ? leader->submit_band(work, band) : leader->submit(work, band->steps));
  while (band->count) {
    if (would_spoil(band->steps[--band->count].result, work->rounded, false)) work->rounded = NULL;
  }
  return ANYDEV_OK;
}

anydev_status operations_submit(struct work *work, const struct ggml_cgraph *graph) {
  struct band band = {0};
  work->rounded = NULL;
  for (int i = 0; i < graph->n_nodes; i++) {
    const struct ggml_tensor *node = graph->nodes[i];
    if (!is_to_be_computed(node)) continue;
    if (!operations_support(node)) {
      GGML_LOG_ERROR("anydev: the %s named \"%s\" is not supported\n", ggml_op_desc(node),
                     node->name);
      return ANYDEV_ERROR_UNSUPPORTED;
    }
    struct step step = take_step(work, operations[node->op], graph, &i);
    if (band.count && !may_join(work, &band, &step)) TRY(submit_band(work, &band));
    band.steps[band.count++] = step;
  }
  return band.count ? submit_band(work, &band) : ANYDEV_OK;
}
