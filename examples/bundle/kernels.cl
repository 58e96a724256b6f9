#include "coefficients.h"

kernel void evaluate(global int *values) {
  int x = get_global_id(0);
  values[x] = (SQUARE_TERM * x + LINEAR_TERM) * x + CONSTANT_TERM;
}
