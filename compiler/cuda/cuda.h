// The target that the cuda plugin loads.
#pragma once

#include "compiler/target.h"

void generate_for_cuda(const Build &given, struct buffer *code);
