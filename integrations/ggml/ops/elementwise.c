// Operations on each element by itself.
#include "integrations/ggml/ops/operation.h"

// ---- Launching

static size_t element_count(const layout *tensor) {
  return (size_t)tensor->size[0] * tensor->size[1] * tensor->size[2] * tensor->size[3];
}

static bool is_one_run_like(const struct operand *operand, const struct operand *result) {
  if (!operand->data) return true;
  struct operand packed = operand_reshaped(*operand, result->layout.size);
  return memcmp(&packed.layout, &operand->layout, sizeof packed.layout) == 0;
}

anydev_status submit_formula(const struct work *work, enum formula formula,
                             const float constants[2], struct operand result, struct operand left,
                             struct operand right) {
  // Short rows would leave most of a team idle.
  size_t count = element_count(&result.layout);
  if (count <= INT32_MAX && is_one_run_like(&result, &result) && is_one_run_like(&left, &result) &&
      is_one_run_like(&right, &result)) {
    const unsigned one_row[] = {(unsigned)count, 1, 1, 1};
    result = operand_reshaped(result, one_row);
    left = operand_reshaped(left, one_row);
    right = operand_reshaped(right, one_row);
  }
  int number = (int)formula;
  return LAUNCH(work, map, teams_for_rows(&result, divide_up(result.layout.size[0], MAP_CHUNK)),
                TENSOR(result), TENSOR(left), TENSOR(right), ANYDEV_VALUE(number),
                anydev_arg_make(ANYDEV_ARG_VALUE, 2 * sizeof(float), constants));
}

// ---- Formulas

static enum formula unary_formula(enum ggml_unary_op op) {
  switch (op) {
    case GGML_UNARY_OP_ABS:
      return ABSOLUTE;
    case GGML_UNARY_OP_EXP:
      return EXPONENTIAL;
    case GGML_UNARY_OP_GELU:
      return GELU;
    case GGML_UNARY_OP_GELU_ERF:
      return GELU_ERF;
    case GGML_UNARY_OP_GELU_QUICK:
      return GELU_QUICK;
    case GGML_UNARY_OP_NEG:
      return NEGATE;
    case GGML_UNARY_OP_RELU:
      return RELU;
    case GGML_UNARY_OP_SGN:
      return SIGN;
    case GGML_UNARY_OP_SIGMOID:
      return SIGMOID;
    case GGML_UNARY_OP_SILU:
      return SILU;
    case GGML_UNARY_OP_SOFTPLUS:
      return SOFTPLUS;
    case GGML_UNARY_OP_STEP:
      return STEP;
    case GGML_UNARY_OP_TANH:
      return TANH;
    default:
      return NO_FORMULA;
  }
}

static enum formula gate_formula(enum ggml_glu_op op) {
  switch (op) {
    case GGML_GLU_OP_GEGLU:
      return GELU;
    case GGML_GLU_OP_GEGLU_ERF:
      return GELU_ERF;
    case GGML_GLU_OP_GEGLU_QUICK:
      return GELU_QUICK;
    case GGML_GLU_OP_REGLU:
      return RELU;
    case GGML_GLU_OP_SWIGLU:
      return SILU;
    case GGML_GLU_OP_SWIGLU_OAI:
      return SWIGLU_OAI;
    default:
      return NO_FORMULA;
  }
}

enum formula formula_of(const struct ggml_tensor *node) {
  switch (node->op) {
    case GGML_OP_ADD:
      return ADD;
    case GGML_OP_CLAMP:
      return CLAMP;
    case GGML_OP_COS:
      return COSINE;
    case GGML_OP_DIV:
      return DIVIDE;
    case GGML_OP_FILL:
      return FILL;
    case GGML_OP_GLU:
      return gate_formula(ggml_get_glu_op(node));
    case GGML_OP_LOG:
      return LOGARITHM;
    case GGML_OP_MUL:
      return MULTIPLY;
    case GGML_OP_SCALE:
      return SCALE;
    case GGML_OP_SIN:
      return SINE;
    case GGML_OP_SQR:
      return SQUARE;
    case GGML_OP_SQRT:
      return ROOT;
    case GGML_OP_SUB:
      return SUBTRACT;
    case GGML_OP_UNARY:
      return unary_formula(ggml_get_unary_op(node));
    default:
      return NO_FORMULA;
  }
}

static bool supports_formula(const struct ggml_tensor *node) {
  return formula_of(node) != NO_FORMULA && has_floats(node) && has_floats(node->src[0]) &&
         (!node->src[1] || has_floats(node->src[1]));
}

static anydev_status submit_node(struct work *work, const struct step *step) {
  const struct ggml_tensor *node = step->node;
  const float constants[] = {ggml_get_op_params_f32(node, 0), ggml_get_op_params_f32(node, 1)};
  return submit_formula(work, formula_of(node), constants, operand_of(node),
                        operand_of(node->src[0]), operand_of(node->src[1]));
}

const struct operation formula_operation = {.supports = supports_formula, .submit = submit_node};

// With one source, the gates are the other half of each row.
static anydev_status submit_gate(struct work *work, const struct step *step) {
  const struct ggml_tensor *node = step->node;
  struct operand sides[] = {operand_of(node->src[0]), operand_of(node->src[1])};
  if (!node->src[1]) {
    sides[0].layout.size[0] = (unsigned)node->ne[0];
    sides[1] = sides[0];
    bool is_swapped = ggml_get_op_params_i32(node, 1);
    sides[!is_swapped].layout.offset += ggml_row_size(node->src[0]->type, node->ne[0]);
  }
  const float constants[] = {ggml_get_op_params_f32(node, 2), ggml_get_op_params_f32(node, 3)};
  return submit_formula(work, formula_of(node), constants, operand_of(node), sides[0], sides[1]);
}

const struct operation gate_operation = {.supports = supports_formula, .submit = submit_gate};
