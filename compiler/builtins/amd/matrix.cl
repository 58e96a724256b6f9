// Matrices.
#include "compiler/builtins/gpu/matrix.h"
