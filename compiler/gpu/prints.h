// printf on a GPU whose driver has none that we can use.
#pragma once

#include <llvm/IR/Module.h>

// A built-in, which a kernel reaches only if it prints.
constexpr llvm::StringLiteral TAKE_PRINT_WORDS = "__anydev_take_print_words";

// Has each call leave its values for the plugin, as formats/prints.h says.
void record_prints(llvm::Module &module);
