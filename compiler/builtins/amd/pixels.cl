// Single pixels.
#include "compiler/builtins/gpu/pixels.h"
