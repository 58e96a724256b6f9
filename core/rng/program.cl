// The device's program, for one ENGINE and one OUTPUT, as it is compiled ahead of time.
// clang-format off
#include "formulas.h"
#include "soft_double.cl"
#include "kernels.cl"
