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

// Tensor cores read a cache where it lies.
static bool suits_tensor_cores(const struct operand *cache) {
  const layout *shape = &cache->layout;
  return shape->format == F16 && shape->size[0] % 16 == 0 &&
         shape->size[0] <= MAX_MATRIX_HEAD_SIZE && shape->size[1] % MATRIX_KEYS == 0 &&
         shape->stride[1] <= INT32_MAX && operand_is_aligned(cache, 32);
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
  const struct kernel *kernel = &work->kernels->attend;
  struct teams teams = teams_for_rows(&queries, 1);
  if (work->kernels->attend_tiles.handle && teams.down > 8 && suits_tensor_cores(&keys) &&
      suits_tensor_cores(&values) &&
      (!mask.data || (mask.layout.format == F16 && operand_is_aligned(&mask, 16)))) {
    kernel = &work->kernels->attend_tiles;
    teams.across = divide_up(values.layout.size[0], MATRIX_COLUMNS);
    teams.down = divide_up(teams.down, MATRIX_QUERIES);
  } else if (work->kernels->attend_strips.handle && teams.down > STRIP_QUERIES / 2) {
    kernel = &work->kernels->attend_strips;
    teams.down = divide_up(teams.down, STRIP_QUERIES);
  }
  anydev_arg args[] = {TENSOR(result), TENSOR(queries), TENSOR(keys),      TENSOR(values),
                       TENSOR(mask),   TENSOR(sinks),   ANYDEV_VALUE(rule)};
  return work_launch(work, kernel, teams, args, COUNT_OF(args));
}

const struct operation attention_operation = {.supports = supports_attention,
                                              .submit = submit_attention};
