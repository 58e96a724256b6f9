// Operations that move elements, and at most change their format.
#include "integrations/ggml/ops/operation.h"

static const float no_constants[2];

static bool is_quantised(const struct operand *operand) {
  return operand->layout.format > BF16 && operand->layout.format < I32;
}

static bool is_plain(const struct ggml_tensor *tensor) {
  return has_floats(tensor) || format_of(tensor) == I32;
}

// Short floats often fall midway between two codes, where ggml's own builds round differently.
static bool can_move(const struct ggml_tensor *to, const struct ggml_tensor *from) {
  if (!is_plain(from)) return has_weights(from) && has_floats(to);
  return is_plain(to) || (format_of(from) == F32 && has_weights(to) && format_of(to) <= Q8_0);
}

// Kernels convert through floats, which would round a large integer.
static void keep_integers_whole(struct operand *result, struct operand *source) {
  if (result->layout.format == I32 && source->layout.format == I32) {
    result->layout.format = source->layout.format = F32;
  }
}

static anydev_status move_rows(const struct work *work, struct operand result,
                               struct operand source, const struct ggml_tensor *picks,
                               const struct ggml_tensor *targets) {
  struct operand lists[] = {operand_of(picks), operand_of(targets)};
  keep_integers_whole(&result, &source);
  struct teams teams =
      teams_for_rows(picks ? &result : &source, divide_up(result.layout.size[0], MOVE_CHUNK));
  return LAUNCH(work, move_rows, teams, TENSOR(result), TENSOR(source), TENSOR(lists[0]),
                TENSOR(lists[1]));
}

anydev_status submit_copy(const struct work *work, struct operand result, struct operand source) {
  if (is_quantised(&result) || is_quantised(&source))
    return move_rows(work, result, source, NULL, NULL);
  keep_integers_whole(&result, &source);
  return submit_formula(work, COPY, no_constants, result, source, operand_of(NULL));
}

anydev_status submit_zeros(const struct work *work, struct operand result) {
  return submit_formula(work, FILL, no_constants, result, operand_of(NULL), operand_of(NULL));
}

// ---- Whole tensors

static bool can_take_shape(const struct ggml_tensor *tensor, const struct ggml_tensor *other) {
  return ggml_is_contiguous(tensor) && other->ne[0] % ggml_blck_size(tensor->type) == 0;
}

static bool supports_copy(const struct ggml_tensor *node) {
  const struct ggml_tensor *source = node->src[0];
  if (node->op == GGML_OP_REPEAT) return is_plain(node);
  return can_move(node, source) && (ggml_are_same_shape(node, source) ||
                                    can_take_shape(node, source) || can_take_shape(source, node));
}

static anydev_status submit_copy_node(struct work *work, const struct step *step) {
  const struct ggml_tensor *node = step->node;
  struct operand result = operand_of(node);
  struct operand source = operand_of(node->src[0]);
  if (node->op == GGML_OP_REPEAT || ggml_are_same_shape(node, node->src[0]))
    return submit_copy(work, result, source);
  if (can_take_shape(node, node->src[0]))
    return submit_copy(work, operand_reshaped(result, source.layout.size), source);
  return submit_copy(work, result, operand_reshaped(source, result.layout.size));
}

const struct operation copy_operation = {.supports = supports_copy, .submit = submit_copy_node};

static anydev_status copy_into(const struct work *work, const struct ggml_tensor *whole,
                               const int64_t start[4], const struct ggml_tensor *part) {
  if (ggml_is_empty(part)) return ANYDEV_OK;
  struct operand place = operand_of(whole);
  for (int i = 0; i < GGML_MAX_DIMS; i++) {
    place.layout.offset += (size_t)start[i] * whole->nb[i];
    place.layout.size[i] = (unsigned)part->ne[i];
  }
  return submit_copy(work, place, operand_of(part));
}

static anydev_status submit_concat(struct work *work, const struct step *step) {
  const struct ggml_tensor *node = step->node;
  int64_t start[GGML_MAX_DIMS] = {0};
  TRY(copy_into(work, node, start, node->src[0]));
  int dimension = ggml_get_op_params_i32(node, 0);
  start[dimension] = node->src[0]->ne[dimension];
  return copy_into(work, node, start, node->src[1]);
}

const struct operation concat_operation = {.supports = is_plain, .submit = submit_concat};

static bool supports_pad(const struct ggml_tensor *node) {
  bool cuts = false;
  for (uint32_t i = 0; i < 2 * GGML_MAX_DIMS; i++) {
    cuts |= ggml_get_op_params_i32(node, i) < 0;
  }
  bool is_circular = ggml_get_op_params_i32(node, 2 * GGML_MAX_DIMS);
  return has_floats(node) && !cuts && !is_circular;
}

static anydev_status submit_pad(struct work *work, const struct step *step) {
  const int32_t *margins = step->node->op_params;
  TRY(submit_zeros(work, operand_of(step->node)));
  return copy_into(work, step->node, (int64_t[]){margins[0], margins[2], margins[4], margins[6]},
                   step->node->src[0]);
}

const struct operation pad_operation = {.supports = supports_pad, .submit = submit_pad};

// ---- Rows by their indices

static bool supports_indexed(const struct ggml_tensor *node) {
  return can_move(node, node->src[0]);
}

static anydev_status submit_get_rows(struct work *work, const struct step *step) {
  const struct ggml_tensor *node = step->node;
  return move_rows(work, operand_of(node), operand_of(node->src[0]), node->src[1], NULL);
}

static anydev_status submit_set_rows(struct work *work, const struct step *step) {
  const struct ggml_tensor *node = step->node;
  return move_rows(work, operand_of(node), operand_of(node->src[0]), NULL, node->src[1]);
}

const struct operation get_rows_operation = {.supports = supports_indexed,
                                             .submit = submit_get_rows};
const struct operation set_rows_operation = {.supports = supports_indexed,
                                             .submit = submit_set_rows};

static bool has_float_sources(const struct ggml_tensor *node) {
  return has_floats(node) && has_floats(node->src[1]);
}

static anydev_status submit_add_id(struct work *work, const struct step *step) {
  struct ggml_tensor *const *sources = step->node->src;
  struct operand result = operand_of(step->node);
  struct operand operands[] = {operand_of(sources[0]), operand_of(sources[1]),
                               operand_of(sources[2])};
  return LAUNCH(work, add_picked, teams_for_rows(&result, 1), TENSOR(result), TENSOR(operands[0]),
                TENSOR(operands[1]), TENSOR(operands[2]));
}

const struct operation add_id_operation = {.supports = has_float_sources, .submit = submit_add_id};

// ---- Windows

// Makes what lay in dimensions 1 and 2 that of 2 and 3.
static void insert_one_row(layout *tensor) {
  for (int i = 3; i > 1; i--) {
    tensor->size[i] = tensor->size[i - 1];
    tensor->stride[i] = tensor->stride[i - 1];
  }
  tensor->size[1] = 1;
}

static anydev_status submit_im2col(struct work *work, const struct step *step) {
  const struct ggml_tensor *node = step->node;
  const int32_t *given = node->op_params;
  const int64_t *filter = node->src[0]->ne;
  window shape = {{(int)filter[0], (int)filter[1]},
                  {given[0], given[1]},
                  {given[2], given[3]},
                  {given[4], given[5]}};
  struct operand result = operand_of(node);
  struct operand images = operand_of(node->src[1]);
  bool has_two_dimensions = given[6];
  if (!has_two_dimensions) {
    shape.size[1] = 1;
    shape.padding[1] = 0;
    insert_one_row(&images.layout);
    result = operand_reshaped(result, (unsigned[]){result.layout.size[0], result.layout.size[1], 1,
                                                   result.layout.size[2]});
  }
  return LAUNCH(work, unfold, teams_for_rows(&result, 1), TENSOR(result), TENSOR(images),
                ANYDEV_VALUE(shape));
}

const struct operation im2col_operation = {.supports = has_float_sources, .submit = submit_im2col};
