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

// ---- Rotary embeddings

// ggml's parameters, in its order.
struct rope {
  int32_t unused, dimensions, mode, keeps_fractions, trained_context;
  float base, frequency_scale, extrapolation, magnitude, fast_turns, slow_turns;
  uint32_t sections[4], first;
};

static struct rope rope_of(const struct ggml_tensor *node) {
  struct rope rope;
  memcpy(&rope, node->op_params, sizeof rope);
  return rope;
}

static bool supports_rope(const struct ggml_tensor *node) {
  return has_floats(node) && has_packed_rows(node->src[0]) && node->ne[0] <= MAX_HEAD_SIZE;
}

// The pair that makes so many turns over the context that the model was trained on.
static float pair_with_turns(const struct rope *rope, float turns) {
  float wavelength = (float)rope->trained_context / (turns * 6.2831853F);
  return (float)rope->dimensions * logf(wavelength) / (2 * logf(rope->base));
}

// YaRN stretches the slow pairs, keeps the fast ones, and blends those between.
static void add_ramp(const struct rope *rope, rotation *rule) {
  float start = pair_with_turns(rope, rope->fast_turns);
  float end = pair_with_turns(rope, rope->slow_turns);
  rule->ramp_start = fmaxf(rope->keeps_fractions ? start : floorf(start), 0);
  end = fminf(rope->keeps_fractions ? end : ceilf(end), (float)rope->dimensions - 1);
  rule->ramp_length = fmaxf(end - rule->ramp_start, 0.001F);
  rule->magnitude *= 1 - 0.1F * logf(rope->frequency_scale);
}

static rotation rotation_of(struct rope rope) {
  bool has_neighbours = rope.mode == GGML_ROPE_TYPE_NORMAL;
  unsigned pairs = (unsigned)rope.dimensions / (rope.mode == GGML_ROPE_TYPE_VISION ? 1 : 2);
  rotation rule = {.first = rope.first,
                   .pairs = pairs,
                   .step = has_neighbours ? 2 : 1,
                   .partner = has_neighbours ? 1 : pairs,
                   .decay = -2 * log2f(rope.base) / (float)rope.dimensions,
                   .frequency_scale = rope.frequency_scale,
                   .extrapolation = rope.extrapolation,
                   .ramp_length = 1,
                   .magnitude = rope.magnitude};
  if (rope.extrapolation != 0) add_ramp(&rope, &rule);
  if (rope.mode == GGML_ROPE_TYPE_MROPE) rule.sectioning = SECTIONS_IN_TURN;
  if (rope.mode == GGML_ROPE_TYPE_IMROPE) rule.sectioning = SECTIONS_INTERLEAVED;
  if (rope.mode == GGML_ROPE_TYPE_VISION) rule.sectioning = SECTIONS_RESTARTING;
  memcpy(rule.sections, rope.sections, sizeof rule.sections);
  return rule;
}

static anydev_status submit_rope(struct work *work, const struct step *step) {
  const struct ggml_tensor *node = step->node;
  struct operand result = operand_of(step->result);
  struct operand sources[] = {operand_of(node->src[0]), operand_of(node->src[1]),
                              operand_of(node->src[2]), operand_of(step->targets)};
  if (step->targets) {
    layout rows = result.layout;
    result = operand_reshaped(
        result, (unsigned[]){(unsigned)node->ne[0], (unsigned)node->ne[1], rows.size[1], 1});
    result.layout.stride[2] = rows.stride[1];
  }
  rotation rule = rotation_of(rope_of(node));
  struct teams teams = teams_for_rows(&sources[0], 1);
  // A team finds its angles once. A GPU wants many teams.
  unsigned heads =
      (unsigned)(work->kernels->are_for_processors ? teams.down
                                                   : MIN(divide_up(teams.deep, 64), 8));
  teams.down = divide_up(teams.down, heads);
  return LAUNCH(work, rope, teams, TENSOR(result), TENSOR(sources[0]), TENSOR(sources[1]),
                TENSOR(sources[2]), TENSOR(sources[3]), ANYDEV_VALUE(rule), ANYDEV_VALUE(heads));
}

const struct operation rope_operation = {
    .supports = supports_rope, .submit = submit_rope, .takes_targets = true};
