// The layers that carry a state from token to token.
#include "integrations/ggml/ops/operation.h"

static bool supports_convolution(const struct ggml_tensor *node) {
  return format_of(node->src[0]) == F32 && has_packed_rows(node->src[0]) &&
         format_of(node->src[1]) == F32 && has_packed_rows(node->src[1]);
}

static anydev_status submit_convolution(struct work *work, const struct step *step) {
  struct operand result = operand_of(step->node);
  struct operand source = operand_of(step->node->src[0]);
  struct operand taps = operand_of(step->node->src[1]);
  return LAUNCH(work, convolve_channels,
                teams_for_rows(&result, divide_up(result.layout.size[0], MAP_CHUNK)),
                TENSOR(result), TENSOR(source), TENSOR(taps));
}

const struct operation convolution_operation = {.supports = supports_convolution,
                                                .submit = submit_convolution};

// The result has the answers, and then the last state. Releases differ in how they ask for earlier
// states too, but those always make it longer.
static bool supports_delta_rule(const struct ggml_tensor *node) {
  const int64_t *size = node->src[2]->ne;
  return size[0] % 16 == 0 && size[0] <= MAX_STATE_SIZE &&
         node->ne[1] == (size[2] + size[0]) * size[3];
}

static anydev_status submit_delta_rule(struct work *work, const struct step *step) {
  struct ggml_tensor *const *sources = step->node->src;
  struct operand queries = operand_of(sources[0]);
  struct operand keys = operand_of(sources[1]);
  struct operand values = operand_of(sources[2]);
  struct operand gates = operand_of(sources[3]);
  struct operand rates = operand_of(sources[4]);
  const unsigned *size = values.layout.size;
  const unsigned squares[] = {size[0], size[0], size[1], size[3]};
  struct operand before = operand_reshaped(operand_of(sources[5]), squares);
  struct operand result = operand_reshaped(operand_of(step->node), size);
  struct operand after = operand_reshaped(result, squares);
  after.layout.offset += result.layout.stride[3] * size[3];
  struct teams teams = {divide_up(size[0], work->kernels->delta_rule.lanes), size[1], size[3]};
  return LAUNCH(work, delta_rule, teams, TENSOR(result), TENSOR(after), TENSOR(before),
                TENSOR(queries), TENSOR(keys), TENSOR(values), TENSOR(gates), TENSOR(rates));
}

const struct operation delta_rule_operation = {.supports = supports_delta_rule,
                                               .submit = submit_delta_rule};
