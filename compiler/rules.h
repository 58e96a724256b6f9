// Where OpenCL C and LLVM's IR disagree about what a program may do.
#pragma once

#include "compiler/program.h"

// check_program starts each of the program's own names with this, but for those of kernels.
constexpr llvm::StringLiteral USER_PREFIX = "user_";

// Drops what no kernel uses, and gives the rest names that clash with no library's. Refuses
// recursion and inline assembly.
void check_program(Program &program);

// OpenCL gives an unspecified value for a division by zero, and for a real that does not fit its
// integer. To LLVM they are undefined, and the first traps on x86-64.
void define_arithmetic(llvm::Module &module);

// `restrict` concerns one work-item, but LLVM would conclude that no other writes through the
// pointer either, and move loads across barriers. This needs the built-ins to be linked.
void weaken_restrict(llvm::Module &module);
