// Running several work-items at once, one in each lane of the processor's vectors.
#pragma once

#include "compiler/cpu/regions.h"

// Gives the region a vector function, if that is possible and pays. It has the same parameters, and
// runs `width` neighbours along x, starting with the one that they describe. Their global ids must
// be below 2^31. It returns false if it has done nothing, and they must run one at a time.
void vectorise(const Build &build, Region &region, unsigned width);
