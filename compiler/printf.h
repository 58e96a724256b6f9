// OpenCL's printf, in terms of C's.
#pragma once

#include <llvm/IR/Module.h>

// Checks each call against its format, so it comes before the lines of the source are dropped. What
// it leaves are calls of C's printf with generic pointers, ints, long longs and doubles. One that
// would have more than `most_values` after its format becomes several.
void lower_printf(llvm::Module &module, size_t most_values = SIZE_MAX);
