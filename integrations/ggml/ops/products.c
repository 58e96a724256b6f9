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

// ---- Which kernel

// A tile decodes its weights once for all its rows, but that takes longer.
static bool has_few_rows(const struct work *work, const struct ggml_tensor *node) {
  int64_t rows_each = node->src[2] ? node->ne[1] * node->ne[2] / node->src[0]->ne[2] : node->ne[1];
  return rows_each <= (work->kernels->are_for_processors ? 3 : 8);
}

// The kernel finds a row of halves by a count of 32 bits.
static bool suits_tensor_cores(const struct work *work, const struct ggml_tensor *node) {
  struct operand weights = operand_of(node->src[0]);
  return work->kernels->matrix_matmul[weights.layout.format].handle &&
         weights.layout.size[0] % RUN_LENGTH == 0 &&
         (weights.layout.format != F16 || operand_is_aligned(&weights, 16)) &&
         ggml_nrows(node->src[1]) * (node->src[1]->ne[0] / 8 + 16) <= UINT32_MAX &&
         may_round_inputs(node, false);
}

// Of two products of the same inputs, with weights of one format.
static bool may_share_launch(const struct work *work, const struct ggml_tensor *one,
                             const struct ggml_tensor *other) {
  if (!has_few_rows(work, one))
    return suits_tensor_cores(work, one) && suits_tensor_cores(work, other);
  return !work->kernels->are_for_processors &&
         may_round_inputs(one, true) == may_round_inputs(other, true);
}

bool product_takes_gate(const struct work *work, const struct ggml_tensor *one,
                        const struct ggml_tensor *other, const struct ggml_tensor *gate) {
  return format_of(gate) == F32 && has_packed_rows(gate) &&
         (formula_of(gate) == SILU || formula_of(gate) == GELU) &&
         may_share_launch(work, one, other);
}

// ---- Siblings, such as the queries, keys and values of attention, which have the same inputs

static bool may_have_siblings(const struct step *step) {
  return step->node->op == GGML_OP_MUL_MAT && !step->gates && ggml_is_matrix(step->result) &&
         (!step->bias || ggml_is_vector(step->bias));
}

static bool admits_sibling(const struct work *work, const struct band *band,
                           const struct step *step) {
  const struct step *first = &band->steps[0];
  if (step->node->src[1] != first->node->src[1] || !may_have_siblings(first) ||
      !may_have_siblings(step)) {
    return false;
  }
  struct product one = product_of(first);
  struct product other = product_of(step);
  return one.result.data == other.result.data && one.weights.data == other.weights.data &&
         one.bias.data == other.bias.data &&
         one.weights.layout.format == other.weights.layout.format &&
         one.weights.layout.stride[1] == other.weights.layout.stride[1] &&
         may_share_launch(work, first->node, step->node);
}

// Returns how many teams they have in all, if each takes that many rows of weights or gates.
static size_t list_siblings(const struct band *band, size_t rows_each, siblings *all) {
  _Static_assert(COUNT_OF(all->each) == MAX_BAND, "a sibling for each step");
  size_t teams = 0;
  *all = (siblings){0};
  for (size_t i = 0; i < band->count; i++) {
    struct product own = product_of(&band->steps[i]);
    const layout *result = &own.result.layout;
    size_t count = divide_up(result->size[0], band->steps[i].gates ? rows_each / 2 : rows_each);
    all->each[i] = (sibling){result->offset,         result->stride[1], own.weights.layout.offset,
                             own.bias.layout.offset, result->size[0],   (unsigned)count};
    teams += count;
  }
  return teams;
}

// ---- Few rows of inputs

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

static anydev_status launch_matvec(const struct work *work, const struct band *band,
                                   const struct product *first) {
  const struct kernel *kernels = band->count > 1 ? work->kernels->siblings : work->kernels->matvec;
  const struct kernel *kernel = &kernels[first->weights.layout.format];
  unsigned crew_size = choose_crew_size(first, kernel->lanes);
  siblings all;
  struct teams teams = teams_for_rows(
      &first->result, list_siblings(band, kernel->lanes / crew_size * MATVEC_ROWS, &all));
  struct operand inputs = repeated(first->inputs);
  if (band->count > 1) {
    anydev_arg args[] = {TENSOR(first->result), TENSOR(first->weights), TENSOR(inputs),
                         TENSOR(first->bias),   ANYDEV_VALUE(all),      ANYDEV_VALUE(crew_size)};
    return work_launch(work, kernel, teams, args, COUNT_OF(args));
  }
  struct operand gates = operand_of(band->steps[0].gates);
  int formula = (int)formula_of(band->steps[0].result);
  anydev_arg args[] = {TENSOR(first->result), TENSOR(first->weights), TENSOR(inputs),
                       TENSOR(first->bias),   TENSOR(first->experts), TENSOR(gates),
                       ANYDEV_VALUE(formula), ANYDEV_VALUE(crew_size)};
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
  return launch_matvec(work, band, &product);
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

struct tiling {
  struct teams teams;
  unsigned height;
  struct operand inputs, routes;
};

static anydev_status cut_into_tiles(struct work *work, const struct product *product, size_t across,
                                    size_t most_rows, struct tiling *tiling) {
  struct teams teams = teams_for_rows(&product->result, across);
  tiling->routes = operand_of(NULL);
  if (product->experts.data) {
    teams.down *= teams.deep;
    teams.deep = product->weights.layout.size[2];
    TRY(find_routes(work, product, (unsigned)teams.down, &tiling->routes));
  }
  size_t rows = teams.down;
  teams.down = divide_up(rows, most_rows);
  tiling->teams = teams;
  tiling->height = (unsigned)divide_up(rows, teams.down);
  tiling->inputs = repeated(product->inputs);
  return ANYDEV_OK;
}

#define TILE_ARGS(product, tiling)                                              \
  TENSOR((product).result), TENSOR((product).weights), TENSOR((tiling).inputs), \
      TENSOR((product).bias), TENSOR((tiling).routes), ANYDEV_VALUE((tiling).height)

static anydev_status multiply_tiles(struct work *work, const struct kernel *kernel,
                                    const struct product *product) {
  size_t most_rows = work->kernels->are_for_processors ? PROCESSOR_TILE_HEIGHT : GPU_TILE_HEIGHT;
  struct tiling tiling;
  TRY(cut_into_tiles(work, product, divide_up(product->result.layout.size[0], TILE_ROWS), most_rows,
                     &tiling));
  anydev_arg args[] = {TILE_ARGS(*product, tiling)};
  return work_launch(work, kernel, tiling.teams, args, COUNT_OF(args));
}

// A wide tile reads a third less for each product, but there must be enough of them to go round.
static bool suits_wide_tiles(const struct kernels *kernels, const struct band *band) {
  const struct ggml_tensor *node = band->steps[0].node;
  if (!kernels->matmul_wide.handle || format_of(node->src[0]) != F16) return false;
  siblings all;
  size_t tiles = list_siblings(band, WIDE_TILE_ROWS, &all) *
                 divide_up((size_t)ggml_nrows(node), MATRIX_TILE_HEIGHT);
  return tiles >= 2 * kernels->compute_units;
}

static anydev_status multiply_on_tensor_cores(struct work *work, const struct band *band) {
  const struct kernels *kernels = work->kernels;
  const struct step *first = &band->steps[0];
  struct product product = product_of(first);
  const layout *weights = &product.weights.layout;
  // The scale after a row has the room of a whole step, which keeps the rows aligned.
  unsigned words = ((unsigned)divide_up(weights->size[0], MATRIX_DEPTH) + 1) * MATRIX_DEPTH / 2;
  TRY(round_inputs(work, &kernels->halve_inputs, words, 1, first->node->src[1], &product.inputs));
  siblings all;
  struct tiling tiling;
  bool is_wide = suits_wide_tiles(kernels, band);
  size_t width = is_wide ? WIDE_TILE_ROWS : TILE_ROWS;
  TRY(cut_into_tiles(work, &product, list_siblings(band, width, &all), MATRIX_TILE_HEIGHT,
                     &tiling));
  struct operand gates = operand_of(first->gates);
  int formula = (int)formula_of(first->result);
  unsigned stage_count = kernels->matrix_stages;
  anydev_arg args[] = {
      TILE_ARGS(product, tiling), TENSOR(gates),
      ANYDEV_VALUE(formula),      ANYDEV_LOCAL(stage_count * MATRIX_STAGE_BYTES(width)),
      ANYDEV_VALUE(stage_count),  ANYDEV_VALUE(all)};
  const struct kernel *kernel =
      is_wide ? &kernels->matmul_wide : &kernels->matrix_matmul[weights->format];
  return work_launch(work, kernel, tiling.teams, args, COUNT_OF(args));
}

// ---- Either

static anydev_status submit_products(struct work *work, const struct band *band) {
  const struct kernels *kernels = work->kernels;
  const struct ggml_tensor *node = band->steps[0].node;
  bool has_codes = !has_floats(node->src[0]);
  bool may_round = has_codes && may_round_inputs(node, true);
  if (has_few_rows(work, node) && (may_round || !has_codes || !kernels->are_for_processors))
    return multiply_vectors(work, band);
  if (suits_tensor_cores(work, node)) return multiply_on_tensor_cores(work, band);
  struct product product = product_of(&band->steps[0]);
  if (may_round && kernels->byte_matmul.handle && product.weights.layout.format != Q8_0) {
    TRY(round_to_bytes(work, node->src[1], &product.inputs));
    return multiply_tiles(work, &kernels->byte_matmul, &product);
  }
  TRY(pack_inputs(work, 1, false, &product.inputs));
  return multiply_tiles(work, &kernels->matmul, &product);
}

static anydev_status submit_product(struct work *work, const struct step *step) {
  struct band alone = {.count = 1};
  alone.steps[0] = *step;
  return submit_products(work, &alone);
}

const struct operation product_operation = {.supports = supports_product,
                                            .submit = submit_product,
                                            .takes_bias = true,
                                            .takes_gates = true,
                                            .admits = admits_sibling,
                                            .submit_band = submit_products};
