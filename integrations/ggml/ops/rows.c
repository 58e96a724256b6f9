// Operations on each row by itself.
#include "integrations/ggml/ops/operation.h"

static bool has_float_source(const struct ggml_tensor *node) {
  return has_floats(node->src[0]);
}

// ---- Sums and norms

static anydev_status submit_sum(struct work *work, const struct step *step) {
  struct operand result = operand_of(step->node);
  struct operand source = operand_of(step->node->src[0]);
  float divisor = step->node->op == GGML_OP_MEAN ? (float)source.layout.size[0] : 1;
  return LAUNCH(work, sum_rows, teams_for_rows(&source, 1), TENSOR(result), TENSOR(source),
                ANYDEV_VALUE(divisor));
}

const struct operation sum_operation = {.supports = has_float_source, .submit = submit_sum};

static anydev_status submit_norm(struct work *work, const struct step *step) {
  const struct ggml_tensor *node = step->node;
  struct operand result = operand_of(step->result);
  struct operand source = operand_of(node->src[0]);
  struct operand gain = operand_of(step->gain);
  struct operand bias = operand_of(step->bias);
  int norm = node->op == GGML_OP_NORM       ? STANDARD_NORM
             : node->op == GGML_OP_RMS_NORM ? RMS_NORM
                                            : L2_NORM;
  float epsilon = ggml_get_op_params_f32(node, 0);
  return LAUNCH(work, normalise, teams_for_rows(&source, 1), TENSOR(result), TENSOR(source),
                TENSOR(gain), TENSOR(bias), ANYDEV_VALUE(norm), ANYDEV_VALUE(epsilon));
}

const struct operation norm_operation = {has_float_source, submit_norm, .takes_gain = true,
                                         .takes_bias = true, .may_overwrite_source = true};

// ---- Sorting

// The time grows as the square of the length. This is more than any model has experts.
enum { LONGEST_SORT = 1024 };

static bool supports_sort(const struct ggml_tensor *node) {
  const struct ggml_tensor *source = node->src[0];
  return format_of(source) == F32 && has_packed_rows(source) && source->ne[0] <= LONGEST_SORT;
}

static anydev_status submit_sort(struct work *work, const struct step *step) {
  const struct ggml_tensor *node = step->node;
  struct operand result = operand_of(node);
  struct operand source = operand_of(node->src[0]);
  int is_descending =
      node->op == GGML_OP_TOP_K || ggml_get_op_params_i32(node, 0) == GGML_SORT_ORDER_DESC;
  return LAUNCH(work, sort_indices, teams_for_rows(&source, 1), TENSOR(result), TENSOR(source),
                ANYDEV_VALUE(is_descending));
}

const struct operation sort_operation = {.supports = supports_sort, .submit = submit_sort};
