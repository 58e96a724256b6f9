// Rotary position embeddings.
#include "integrations/ggml/ops/operation.h"

// ---- The rule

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

// ---- One step

struct ends {
  struct operand result, source, targets;
};

static struct ends ends_of_rope(const struct step *step) {
  const struct ggml_tensor *node = step->node;
  struct operand result = operand_of(step->result);
  if (step->targets) {
    layout rows = result.layout;
    result = operand_reshaped(
        result, (unsigned[]){(unsigned)node->ne[0], (unsigned)node->ne[1], rows.size[1], 1});
    result.layout.stride[2] = rows.stride[1];
  }
  return (struct ends){result, operand_of(node->src[0]), operand_of(step->targets)};
}

#define ENDS(ends) TENSOR((ends).result), TENSOR((ends).source), TENSOR((ends).targets)

// A team finds its angles once. A GPU wants many teams.
static unsigned heads_for_team(const struct work *work, struct teams teams) {
  return (unsigned)(work->kernels->are_for_processors ? teams.down
                                                      : MIN(divide_up(teams.deep, 64), 8));
}

static anydev_status submit_rope(struct work *work, const struct step *step) {
  struct ends ends = ends_of_rope(step);
  struct operand positions = operand_of(step->node->src[1]);
  struct operand divisors = operand_of(step->node->src[2]);
  rotation rule = rotation_of(rope_of(step->node));
  struct teams teams = teams_for_rows(&ends.source, 1);
  unsigned heads = heads_for_team(work, teams);
  teams.down = divide_up(teams.down, heads);
  return LAUNCH(work, rope, teams, ENDS(ends), TENSOR(positions), TENSOR(divisors),
                ANYDEV_VALUE(rule), ANYDEV_VALUE(heads));
}

// ---- A band: the queries, and then the keys, or the values on their way to a cache, or both

static bool admits_to_rope(const struct work *work, const struct band *band,
                           const struct step *step) {
  if (!work->kernels->rope_and_cache.handle) return false;
  const struct ggml_tensor *first = band->steps[0].node;
  const struct ggml_tensor *node = step->node;
  if (first->ne[3] != 1 || band->steps[band->count - 1].node->op != GGML_OP_ROPE) return false;
  if (node->op == GGML_OP_SET_ROWS) {
    return node->ne[0] <= MOVE_CHUNK && ggml_is_matrix(node) && node->src[0]->ne[1] == first->ne[2];
  }
  return node->op == GGML_OP_ROPE && band->count == 1 && node->src[1] == first->src[1] &&
         node->src[2] == first->src[2] && node->ne[2] == first->ne[2] && node->ne[3] == 1 &&
         memcmp(node->op_params, first->op_params, sizeof node->op_params) == 0;
}

static anydev_status submit_rope_band(struct work *work, const struct band *band) {
  const struct ggml_tensor *first = band->steps[0].node;
  const struct ggml_tensor *last = band->steps[band->count - 1].node;
  bool has_keys = band->steps[1].node->op == GGML_OP_ROPE;
  bool has_values = last->op == GGML_OP_SET_ROWS;
  struct ends queries = ends_of_rope(&band->steps[0]);
  struct ends keys = has_keys ? ends_of_rope(&band->steps[1]) : (struct ends){0};
  struct ends values = {0};
  if (has_values)
    values = (struct ends){operand_of(last), operand_of(last->src[0]), operand_of(last->src[1])};
  struct operand positions = operand_of(first->src[1]);
  struct operand divisors = operand_of(first->src[2]);
  rotation rule = rotation_of(rope_of(first));
  struct teams teams = teams_for_rows(&queries.source, 1);
  unsigned heads = heads_for_team(work, teams);
  unsigned first_keys = (unsigned)divide_up(teams.down, heads);
  unsigned mover = first_keys + (unsigned)divide_up(keys.source.layout.size[1], heads);
  teams.down = mover + has_values;
  return LAUNCH(work, rope_and_cache, teams, ENDS(queries), ENDS(keys), ENDS(values),
                TENSOR(positions), TENSOR(divisors), ANYDEV_VALUE(rule), ANYDEV_VALUE(heads),
                ANYDEV_VALUE(first_keys), ANYDEV_VALUE(mover));
}

const struct operation rope_operation = {supports_rope, submit_rope, .takes_targets = true,
                                         .admits = admits_to_rope, .submit_band = submit_rope_band};
