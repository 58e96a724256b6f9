// The targets for AMD's cards.
#pragma once

#include "compiler/target.h"

void generate_for_amd(const Build &build, struct buffer *code);
