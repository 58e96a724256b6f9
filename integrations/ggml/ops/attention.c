// Attention, in one step or as the softmax between two products.
#include "integrations/ggml/ops/operation.h"

static scoring scoring_of(const struct ggml_tensor *node) {
  return (scoring){ggml_get_op_params_f32(node, 0), ggml_get_op_params_f32(node, 1),
                   node->op == GGML_OP_SOFT_MAX ? 0 : ggml_get_op_params_f32(node, 2)};
}

static bool has_singles(const struct ggml_tensor *node) {
  return format_of(node) == F32;
}

static anydev_status submit_softmax(struct work *work, const struct step *step) {
  struct ggml_tensor *const *sources = step->node->src;
  struct operand result = operand_of(step->node);
  struct operand source = operand_of(sources[0]);
  struct operand mask = operand_of(sources[1]);
  struct operand sinks = operand_of(sources[2]);
  scoring rule = scoring_of(step->node);
  return LAUNCH(work, softmax, teams_for_rows(&source, 1), TENSOR(result), TENSOR(source),
                TENSOR(mask), TENSOR(sinks), ANYDEV_VALUE(rule));
}

const struct operation softmax_operation = {.supports = has_singles, .submit = submit_softmax};

static bool is_cache(const struct ggml_tensor *tensor) {
  return has_weights(tensor) && tensor->ne[0] <= MAX_HEAD_SIZE;
}

static bool supports_attention(const struct ggml_tensor *node) {
  bool picks_rows = node->src[5];
  return has_floats(node->src[0]) && is_cache(node->src[1]) && is_cache(node->src[2]) &&
         !picks_rows;
}

static anydev_status submit_attention(struct work *work, const struct step *step) {
  struct ggml_tensor *const *sources = step->node->src;
  struct operand result = operand_of(step->node);
  struct operand queries = operand_of(sources[0]);
  struct operand keys = operand_of(sources[1]);
  struct operand values = operand_of(sources[2]);
  struct operand mask = operand_of(sources[3]);
  struct operand sinks = operand_of(sources[4]);
  scoring rule = scoring_of(step->node);
  return LAUNCH(work, attend, teams_for_rows(&queries, 1), TENSOR(result), TENSOR(queries),
                TENSOR(keys), TENSOR(values), TENSOR(mask), TENSOR(sinks), ANYDEV_VALUE(rule));
}

const struct operation attention_operation = {.supports = supports_attention,
                                              .submit = submit_attention};
