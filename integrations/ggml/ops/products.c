// Matrix products, with one matrix of weights or with a choice of experts for each row.
#include "integrations/ggml/ops/operation.h"

struct product {
  struct operand result, weights, inputs, bias, experts;
};

static bool supports_product(const struct ggml_tensor *node) {
  return has_weights(node->src[0]) && has_floats(node->src[1]) && node->src[0]->ne[0] > 0;
}

static anydev_status pack_inputs(struct work *work, struct operand *inputs) {
  if (inputs->layout.format == F32 && inputs->layout.stride[0] == sizeof(float)) return ANYDEV_OK;
  struct operand given = *inputs;
  TRY(work_get_scratch(work, FOR_INPUTS, F32, given.layout.size, inputs));
  return submit_copy(work, *inputs, given);
}

// To rows of `words`. Products often follow one another with the same inputs.
static anydev_status round_inputs(struct work *work, const struct kernel *rounder, unsigned words,
                                  const struct ggml_tensor *tensor, struct operand *inputs) {
  struct operand given = *inputs;
  const unsigned *size = given.layout.size;
  TRY(work_get_scratch(work, FOR_ROUNDED, I32, (unsigned[]){words, size[1], size[2], size[3]},
                       inputs));
  if (work->rounded == tensor && work->rounder == rounder) return ANYDEV_OK;
  work->rounded = tensor;
  work->rounder = rounder;
  anydev_arg args[] = {TENSOR(*inputs), TENSOR(given)};
  return work_launch(work, rounder, teams_for_rows(&given, 1), args, COUNT_OF(args));
}

static bool may_round_inputs(const struct ggml_tensor *node, bool to_bytes) {
#if GGML_BACKEND_API_VERSION >= 3
  enum ggml_prec least = (enum ggml_prec)ggml_get_op_params_i32(node, 3);
  return least == GGML_PREC_UNDEFINED || least >= (to_bytes ? GGML_PREC_Q8 : GGML_PREC_F16);
#else
  (void)node, (void)to_bytes;
  return true;
#endif
}

static anydev_status multiply_vectors(const struct work *work, const struct product *product) {
  struct teams teams =
      teams_for_rows(&product->result, divide_up(product->result.layout.size[0], MATVEC_ROWS));
  return LAUNCH(work, matvec[product->weights.layout.format], teams, TENSOR(product->result),
                TENSOR(product->weights), TENSOR(product->inputs), TENSOR(product->bias),
                TENSOR(product->experts));
}

// A row that names no expert is on no route, and is 0.
static anydev_status find_routes(struct work *work, const struct product *product, unsigned rows,
                                 struct operand *routes) {
  TRY(work_get_scratch(work, FOR_ROUTES, I32,
                       (unsigned[]){1 + rows, product->weights.layout.size[2], 1, 1}, routes));
  TRY(submit_zeros(work, product->result));
  return LAUNCH(work, find_routes, teams_for_rows(routes, 1), TENSOR(*routes),
                TENSOR(product->experts));
}

static anydev_status multiply_tiles(struct work *work, const struct kernel *kernel,
                                    size_t most_rows, const struct product *product) {
  struct teams teams =
      teams_for_rows(&product->result, divide_up(product->result.layout.size[0], TILE_ROWS));
  struct operand routes = operand_of(NULL);
  if (product->experts.data) {
    teams.down *= teams.deep;
    teams.deep = product->weights.layout.size[2];
    TRY(find_routes(work, product, (unsigned)teams.down, &routes));
  }
  size_t rows = teams.down;
  teams.down = divide_up(rows, most_rows);
  unsigned tile_height = (unsigned)divide_up(rows, teams.down);
  anydev_arg args[] = {TENSOR(product->result), TENSOR(product->weights),
                       TENSOR(product->inputs), TENSOR(product->bias),
                       TENSOR(routes),          ANYDEV_VALUE(tile_height)};
  return work_launch(work, kernel, teams, args, COUNT_OF(args));
}

static bool suits_tensor_cores(const struct operand *weights) {
  return weights->layout.size[0] % MATRIX_DEPTH == 0 &&
         (weights->layout.format != F16 || operand_is_aligned(weights, 16));
}

static anydev_status submit_product(struct work *work, const struct step *step) {
  const struct kernels *kernels = work->kernels;
  const struct ggml_tensor *node = step->node;
  struct product product = {operand_of(step->result), operand_of(node->src[0]),
                            operand_of(node->src[1]), operand_of(step->bias),
                            operand_of(node->src[2])};
  unsigned length = product.weights.layout.size[0];
  // A tile decodes its weights once for all its rows, but that takes longer.
  int64_t rows_each = node->src[2] ? node->ne[1] * node->ne[2] / node->src[0]->ne[2] : node->ne[1];
  bool has_few_rows = rows_each <= (kernels->are_for_processors ? 3 : 8);
  const struct kernel *on_matrices = &kernels->matrix_matmul[product.weights.layout.format];
  if (!has_few_rows && on_matrices->handle && suits_tensor_cores(&product.weights) &&
      may_round_inputs(node, false)) {
    TRY(round_inputs(work, &kernels->halve_inputs, length / 2 + 8, node->src[1], &product.inputs));
    return multiply_tiles(work, on_matrices, MATRIX_TILE_HEIGHT, &product);
  }
  TRY(pack_inputs(work, &product.inputs));
  bool has_codes = !has_floats(node->src[0]);
  bool has_byte_tiles = kernels->byte_matmul.handle && product.weights.layout.format != Q8_0;
  if (has_codes && (has_few_rows || has_byte_tiles) && may_round_inputs(node, true)) {
    unsigned words = (unsigned)divide_up(length, SPAN_LENGTH) * (ROUNDED_BYTES / 4);
    TRY(round_inputs(work, &kernels->round_inputs, words, node->src[1], &product.inputs));
    if (has_few_rows) return multiply_vectors(work, &product);
    return multiply_tiles(work, &kernels->byte_matmul, PROCESSOR_TILE_HEIGHT, &product);
  }
  if (has_few_rows && !has_codes) return multiply_vectors(work, &product);
  return multiply_tiles(work, &kernels->matmul,
                        kernels->are_for_processors ? PROCESSOR_TILE_HEIGHT : GPU_TILE_HEIGHT,
                        &product);
}

const struct operation product_operation = {
    .supports = supports_product, .submit = submit_product, .takes_bias = true};
