// Operations on each element by itself.

INLINE floats activate(int formula, floats x, float2 constants) {
  switch (formula) {
    case FILL:
      return constants.x;
    case SCALE:
      return x * constants.x + constants.y;
    case CLAMP:
      return fmax(fmin(x, constants.y), constants.x);
    case SQUARE:
      return x * x;
    case ROOT:
      return sqrt(x);
    case LOGARITHM:
      return log(x);
    case SINE:
      return sin(x);
    case COSINE:
      return cos(x);
    case EXPONENTIAL:
      return exp(x);
    case ABSOLUTE:
      return fabs(x);
    case SIGN:
      return to_floats((x < 0) - (x > 0));
    case NEGATE:
      return -x;
    case STEP:
      return to_floats(-(x > 0));
    case TANH:
      return tanh(x);
    case SIGMOID:
      return SIGMOID_OF(x);
    case SOFTPLUS:
      return x > 20 ? x : log(1 + exp(x));
    case RELU:
      return x > 0 ? x : 0;
    case GELU_ERF:
      return 0.5f * x * (1 + erf(x * M_SQRT1_2_F));
    case SWIGLU_OAI:
      x = fmin(x, constants.y);
      break;
    case SILU:
    case GELU:
    case GELU_QUICK:
      break;
    default:
      return x;
  }
  float steepness = formula == SILU ? 1 : formula == GELU_QUICK ? 1.702f : constants.x;
  return x * SIGMOID_OF(formula == GELU ? GELU_SLOPE(x) : steepness * x);
}

// With a formula of one operand, the second is a gate.
INLINE floats combine(int formula, floats x, floats y, float2 constants) {
  switch (formula) {
    case ADD:
      return x + y;
    case SUBTRACT:
      return x - y;
    case DIVIDE:
      return x / y;
    case SWIGLU_OAI:
      return x * (clamp(y, -constants.y, constants.y) + 1);
    default:
      return x * y;
  }
}

// Either operand repeats to fill the result.
TEAM_KERNEL map(OUTPUT(result), INPUT(left), INPUT(right), int formula, float2 constants) {
  uint3 place = own_place(&result);
  global uchar *to = ROW(result, place);
  ulong left_row = row_offset(&left, repeated(&left, place));
  ulong right_row = row_offset(&right, repeated(&right, place));
  uint length = result.size[0];
  uint first = get_group_id(0) * MAP_CHUNK;
  FOR_OWN_PIECES (i, first, min(first + MAP_CHUNK, length)) {
    floats x = left_data ? read_repeated(&left, left_data + left_row, i, length) : 0;
    floats y = right_data ? read_repeated(&right, right_data + right_row, i, length) : 0;
    x = activate(formula, x, constants);
    write_plain(&result, to, i, right_data ? combine(formula, x, y, constants) : x);
  }
}
