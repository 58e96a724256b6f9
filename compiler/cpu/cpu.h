// The targets that the cpu plugin loads.
#pragma once

#include "compiler/target.h"

void generate_for_cpu(const Build &build, struct buffer *code);
