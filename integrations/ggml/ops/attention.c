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
  return has_weights(tensor) && tensor->ne[0] <= MAX_HEAD_SIZE && tensor->ne[1] > 0;
}

static bool supports_attention(const struct ggml_tensor *node) {
  const struct ggml_tensor *mask = node->src[3];
  bool picks_rows = node->src[5];
  return has_floats(node->src[0]) && is_cache(node->src[1]) && is_cache(node->src[2]) &&
         (!mask || (format_of(mask) == F16 && has_packed_rows(mask))) && !picks_rows;
}

struct attention {
  struct operand result, queries, keys, values, mask, sinks;
  scoring rule;
};

static bool has_vectors(const struct operand *operand, enum format format, unsigned length) {
  const layout *shape = &operand->layout;
  return shape->format == (int)format && shape->size[0] % length == 0 &&
         shape->stride[0] == (format == F16 ? 2 : 4) && operand_is_aligned(operand, 16);
}

// Whether it has the usual formats, in aligned rows that are multiples of `length`.
static bool is_usual(const struct attention *given, unsigned length) {
  return has_vectors(&given->queries, F32, length) && has_vectors(&given->keys, F16, length) &&
         has_vectors(&given->values, F16, length);
}

static bool suits_tensor_cores(const struct attention *given) {
  return is_usual(given, 16) && given->keys.layout.size[1] % MATRIX_KEYS == 0 &&
         MAX(given->keys.layout.size[0], given->values.layout.size[0]) <= MAX_MATRIX_HEAD_SIZE &&
         (!given->mask.data || has_vectors(&given->mask, F16, 1));
}

// The keys are cut into enough spans to fill the GPU.
static anydev_status attend_by_spans(struct work *work, const struct attention *given) {
  enum { TEAMS_FOR_UNIT = 8, MOST_SPANS = 32 };
  struct teams teams = teams_for_rows(&given->queries, 1);
  size_t wanted =
      MIN(divide_up(TEAMS_FOR_UNIT * work->kernels->compute_units, teams.down * teams.deep),
          MOST_SPANS);
  unsigned key_count = given->keys.layout.size[1];
  unsigned length = (unsigned)divide_up(key_count, wanted * GPU_KEY_BATCH) * GPU_KEY_BATCH;
  unsigned count = (unsigned)divide_up(key_count, length);
  teams.across = count;
  const unsigned *size = given->result.layout.size;
  unsigned floats = count * 4 * ((unsigned)divide_up(size[0], 4) + 1); // see span_pieces
  struct operand spans;
  TRY(work_get_scratch(work, FOR_SPANS, F32, (unsigned[]){floats, size[1], size[2], size[3]},
                       &spans));
  const struct kernel *kernel =
      is_usual(given, 8) ? &work->kernels->attend_halves : &work->kernels->attend;
  for (unsigned left = 0; left < size[0]; left += GPU_COLUMNS) {
    anydev_arg args[] = {TENSOR(spans),         TENSOR(given->queries), TENSOR(given->keys),
                         TENSOR(given->values), TENSOR(given->mask),    ANYDEV_VALUE(given->rule),
                         ANYDEV_VALUE(length),  ANYDEV_VALUE(left)};
    TRY(work_launch(work, kernel, teams, args, COUNT_OF(args)));
  }
  return LAUNCH(work, join_spans, teams_for_rows(&spans, divide_up(size[0], GPU_COLUMNS)),
                TENSOR(given->result), TENSOR(spans), TENSOR(given->sinks), ANYDEV_VALUE(count));
}

static anydev_status submit_attention(struct work *work, const struct step *step) {
  struct ggml_tensor *const *sources = step->node->src;
  struct attention given = {operand_of(step->node), operand_of(sources[0]), operand_of(sources[1]),
                            operand_of(sources[2]), operand_of(sources[3]), operand_of(sources[4]),
                            scoring_of(step->node)};
  const struct kernel *kernel = &work->kernels->attend;
  struct teams teams = teams_for_rows(&given.queries, 1);
  if (work->kernels->attend_tiles.handle && teams.down > 8 && suits_tensor_cores(&given)) {
    kernel = &work->kernels->attend_tiles;
    teams.across = divide_up(given.values.layout.size[0], MATRIX_COLUMNS);
    teams.down = divide_up(teams.down, MATRIX_QUERIES);
  } else if (!work->kernels->are_for_processors) {
    return attend_by_spans(work, &given);
  } else if (work->kernels->attend_strips.handle && teams.down > STRIP_QUERIES / 2) {
    kernel = &work->kernels->attend_strips;
    teams.down = divide_up(teams.down, STRIP_QUERIES);
  }
  anydev_arg args[] = {TENSOR(given.result),    TENSOR(given.queries), TENSOR(given.keys),
                       TENSOR(given.values),    TENSOR(given.mask),    TENSOR(given.sinks),
                       ANYDEV_VALUE(given.rule)};
  return work_launch(work, kernel, teams, args, COUNT_OF(args));
}

const struct operation attention_operation = {.supports = supports_attention,
                                              .submit = submit_attention};
