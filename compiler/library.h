// Linking the built-in functions, from an archive of bitcode.
#pragma once

#include <llvm/IR/Module.h>

// Defines every function that the module calls, or refuses it. What stays undefined is left to the
// target: LLVM's intrinsics, printf, and names that start with __anydev_. Of several members that
// define a name, the first counts, even for calls from within the others. A vector overload that
// none defines is made from the scalar one.
void link_builtins(llvm::Module &module, const std::string &archive_path);

// The same, but it refuses nothing. This is for a target, whose own code may call C's library.
void link_more_builtins(llvm::Module &module, const std::string &archive_path);
