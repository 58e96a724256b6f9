// Matrix products, with one matrix of weights or with a choice of experts for each row.
#include "integrations/ggml/ops/operation.h"

struct product {
  struct operand result, weights, inputs, bias, experts;
};

static bool supports_product(const struct ggml_tensor *node) {
  return has_weights(node->src[0]) && has_floats(node->src[1]) && node->src[0]->ne[0] > 0 &&
         repeats_only_single_rows(node->src[1], node) &&
         (!node->src[2] || has_packed_rows(node->src[2]));
}

// With a stride of 0, a single row stands for all.
static struct operand repeated(struct operand operand) {
  for (int i = 1; i < GGML_MAX_DIMS; i++) {
    if (operand.layout.size[i] == 1) operand.layout.stride[i] = 0;
  }
  return operand;
}

static struct product product_of(const struct step *step) {
  struct ggml_tensor *const *sources = step->node->src;
  return (struct product){operand_of(step->result), operand_of(sources[0]), operand_of(sources[1]),
                          repeated(operand_of(step->bias)), operand_of(sources[2])};
}

static anydev_status pack_inputs(struct work *work, unsigned alignment, bool must_copy,
                                 struct operand *inputs) {
  if (inputs->layout.format == F32 && inputs->layout.stride[0] == sizeof(float) &&
      operand_is_aligned(inputs, alignment) && !must_copy) {
    return ANYDEV_OK;
  }
  struct operand given = *inputs;
  TRY(work_get_scratch(work, FOR_INPUTS, F32, given.layout.size, inputs));
  return submit_copy(work, *inputs, given);
}

// To rows of `words`. Products often follow one another with the same inputs.
static anydev_status round_inputs(struct work *work, const struct kernel *rounder, unsigned words,
                                  size_t teams_across, const struct ggml_tensor *tensor,
                                  struct operand *inputs) {
  struct operand given = *inputs;
  const unsigned *size = given.layout.size;
  TRY(work_get_scratch(work, FOR_ROUNDED, I32, (unsigned[]){words, size[1], size[2], size[3]},
                       inputs));
  if (work->rounded == tensor && work->rounder == rounder) return ANYDEV_OK;
  work->rounded = tensor;
  work->rounder = rounder;
  anydev_arg args[] = {TENSOR(*inputs), TENSOR(given)};
  return work_launch(work, rounder, teams_for_rows(&given, teams_across), args, COUNT_OF(args));
}

static anydev_status round_to_bytes(struct work *work, const struct ggml_tensor *tensor,
                                    struct operand *inputs) {
  const struct kernel *rounder = &work->kernels->round_inputs;
  bool is_gpu = !work->kernels->are_for_processors;
  unsigned length = inputs->layout.size[0];
  TRY(pack_inputs(work, is_gpu ? 16 : 1, false, inputs));
  return round_inputs(work, rounder, (unsigned)divide_up(length, SPAN_LENGTH) * (ROUNDED_BYTES / 4),
                      is_gpu ? divide_up(length, rounder->lanes * RUN_LENGTH) : 1, tensor, inputs);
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

// ---- Few rows of inputs

// A tile decodes its weights once for all its rows, but that takes longer.
static bool has_few_rows(const struct work *work, const struct ggml_tensor *node) {
  int64_t rows_each = node->src[2] ? node->ne[1] * node->ne[2] / node->src[0]->ne[2] : node->ne[1];
  return rows_each <= (work->kernels->are_for_processors ? 3 : 8);
}

bool product_takes_gate(const struct work *work, const struct ggml_tensor *one,
                        const struct ggml_tensor *other, const struct ggml_tensor *gate) {
  return !work->kernels->are_for_processors && has_few_rows(work, one) && format_of(gate) == F32 &&
         has_packed_rows(gate) && (formula_of(gate) == SILU || formula_of(gate) == GELU) &&
         may_round_inputs(one, true) == may_round_inputs(other, true);
}

// Enough for a lane to have just one portion of its rows, if a team is that large.
static unsigned choose_crew_size(const struct product *product, size_t lanes) {
  const layout *weights = &product->weights.layout;
  unsigned portion = product->inputs.layout.format != F32 ? PORTION_LENGTH(weights->format)
                     : weights->format <= BF16            ? 8
                                                          : RUN_LENGTH;
  size_t size = 8;
  while (size * portion < weights->size[0] && size < lanes) {
    size = MAX(2 * size, 32);
  }
  return (unsigned)MIN(size, lanes);
}

static unsigned count_teams(const struct step *step, unsigned crew_size, size_t lanes) {
  size_t crews = divide_up((size_t)step->node->ne[0], step->gates ? MATVEC_ROWS / 2 : MATVEC_ROWS);
  return (unsigned)divide_up(crews * crew_size, lanes);
}

static anydev_status launch_matvec(const struct work *work, const struct step *step,
                                   const struct product *product) {
  const struct kernel *kernel = &work->kernels->matvec[product->weights.layout.format];
  struct operand gates = operand_of(step->gates);
  int formula = (int)formula_of(step->result);
  unsigned crew_size = choose_crew_size(product, kernel->lanes);
  struct teams teams =
      teams_for_rows(&product->result, count_teams(step, crew_size, kernel->lanes));
  struct operand inputs = repeated(product->inputs);
  anydev_arg args[] = {TENSOR(product->result), TENSOR(product->weights), TENSOR(inputs),
                       TENSOR(product->bias),   TENSOR(product->experts), TENSOR(gates),
                       ANYDEV_VALUE(formula),   ANYDEV_VALUE(crew_size)};
  return work_launch(work, kernel, teams, args, COUNT_OF(args));
}

static anydev_status launch_siblings(const struct work *work, const struct band *band,
                                     const struct product *first) {
  const struct kernel *kernel = &work->kernels->siblings[first->weights.layout.format];
  unsigned crew_size = choose_crew_size(first, kernel->lanes);
  struct teams teams = teams_for_rows(&first->result, 0);
  siblings all = {0};
  _Static_assert(COUNT_OF(all.each) == MAX_BAND, "a sibling for each step");
  for (size_t i = 0; i < band->count; i++) {
    struct product own = product_of(&band->steps[i]);
    all.each[i] = (sibling){own.result.layout.offset, own.weights.layout.offset,
                            own.bias.layout.offset, own.result.layout.size[0],
                            count_teams(&band->steps[i], crew_size, kernel->lanes)};
    teams.across += all.each[i].team_count;
  }
  anydev_arg args[] = {TENSOR(first->result), TENSOR(first->weights), TENSOR(first->inputs),
                       TENSOR(first->bias),   ANYDEV_VALUE(all),      ANYDEV_VALUE(crew_size)};
  return work_launch(work, kernel, teams, args, COUNT_OF(args));
}

// For so few products, a GPU would take longer over a launch to round the inputs than it saves.
static bool is_worth_rounding(const struct work *work, const struct band *band) {
  enum { FEW_FOR_UNIT = 1 << 14 };
  int64_t products = 0;
  for (const struct step *step = band->steps; step < band->steps + band->count; step++) {
    products += ggml_nelements(step->node) * step->node->src[0]->ne[0] * (step->gates ? 2 : 1);
  }
  return work->kernels->are_for_processors ||
         (size_t)products > work->kernels->compute_units * FEW_FOR_UNIT;
}

static anydev_status multiply_vectors(struct work *work, const struct band *band) {
  const struct ggml_tensor *node = band->steps[0].node;
  struct product product = product_of(&band->steps[0]);
  bool has_codes = !has_floats(node->src[0]);
  bool must_copy = would_spoil(band->steps[0].result, node->src[1], false);
  TRY(has_codes && may_round_inputs(node, true) && (must_copy || is_worth_rounding(work, band))
          ? round_to_bytes(work, node->src[1], &product.inputs)
          : pack_inputs(work, has_codes ? 16 : 1, must_copy, &product.inputs));
  return band->count > 1 ? launch_siblings(work, band, &product)
                         : launch_matvec(work, band->steps, &product);
}

static bool may_have_siblings(const struct step *step) {
  return step->node->op == GGML_OP_MUL_MAT && !step->gates && ggml_is_matrix(step->result) &&
         ggml_is_contiguous(step->result) && (!step->bias || ggml_is_vector(step->bias));
}

// The queries, keys and values of attention come from the same inputs.
static bool admits_sibling(const struct work *work, const struct band *band,
                           const struct step *step) {
  const struct step *first = &band->steps[0];
  if (step->node->src[1] != first->node->src[1] || !may_have_siblings(first) ||
      !may_have_siblings(step) || !has_few_rows(work, step->node)) {
    return false;
  }
  struct product one = product_of(first);
  struct product other = product_of(step);
  return one.result.data == other.result.data && one.weights.data == other.weights.data &&
         one.bias.data == other.bias.data &&
         one.weights.layout.format == other.weights.layout.format &&
         one.weights.layout.stride[1] == other.weights.layout.stride[1] &&
         may_round_inputs(first->node, true) == may_round_inputs(step->node, true);
}

// ---- Many rows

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
  struct operand inputs = repeated(product->inputs);
  anydev_arg args[] = {TENSOR(product->result), TENSOR(product->weights),
                       TENSOR(inputs),          TENSOR(product->bias),
                       TENSOR(routes),          ANYDEV_VALUE(tile_height)};
  return work_launch(work, kernel, teams, args, COUNT_OF(args));
}

// The kernel finds a row of halves by a count of 32 bits.
static bool suits_tensor_cores(const struct ggml_tensor *node, const struct operand *weights) {
  return weights->layout.size[0] % RUN_LENGTH == 0 &&
         (weights->layout.format != F16 || operand_is_aligned(weights, 16)) &&
         ggml_nrows(node->src[1]) * (node->src[1]->ne[0] / 8 + 16) <= UINT32_MAX &&
         may_round_inputs(node, false);
}

static anydev_status multiply_on_tensor_cores(struct work *work, const struct ggml_tensor *node,
                                              struct product *product) {
  const struct kernels *kernels = work->kernels;
  const layout *weights = &product->weights.layout;
  // The scale after a row has the room of a whole step, which keeps the rows aligned.
  unsigned words = ((unsigned)divide_up(weights->size[0], MATRIX_DEPTH) + 1) * MATRIX_DEPTH / 2;
  TRY(round_inputs(work, &kernels->halve_inputs, words, 1, node->src[1], &product->inputs));
  return multiply_tiles(work, &kernels->matrix_matmul[weights->format], MATRIX_TILE_HEIGHT,
                        product);
}

// ---- Either

static anydev_status submit_product(struct work *work, const struct step *step) {
  const struct kernels *kernels = work->kernels;
  const struct ggml_tensor *node = step->node;
  bool has_codes = !has_floats(node->src[0]);
  bool may_round = has_codes && may_round_inputs(node, true);
  if (has_few_rows(work, node) && (may_round || !has_codes || !kernels->are_for_processors)) {
    struct band alone = {.count = 1};
    alone.steps[0] = *step;
    return multiply_vectors(work, &alone);
  }
  struct product product = product_of(step);
  int format = product.weights.layout.format;
  if (kernels->matrix_matmul[format].handle && suits_tensor_cores(node, &product.weights))
    return multiply_on_tensor_cores(work, node, &product);
  if (may_round && kernels->byte_matmul.handle && format != Q8_0) {
    TRY(round_to_bytes(work, node->src[1], &product.inputs));
    return multiply_tiles(work, &kernels->byte_matmul, PROCESSOR_TILE_HEIGHT, &product);
  }
  TRY(pack_inputs(work, 1, false, &product.inputs));
  return multiply_tiles(work, &kernels->matmul,
                        kernels->are_for_processors ? PROCESSOR_TILE_HEIGHT : GPU_TILE_HEIGHT,
                        &product);
}

const struct operation product_operation = {.supports = supports_product,
                                            .submit = submit_product,
                                            .takes_bias = true,
                                            .takes_gates = true,
                                            .admits = admits_sibling,
                                            .submit_band = multiply_vectors};
