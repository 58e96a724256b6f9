// What a program's kernels take, by the types that clang gave their parameters.
#pragma once

#include "compiler/program.h"

namespace clang {
class ASTContext;
}

// A parameter that anydev cannot pass is an error in clang's diagnostics.
std::vector<Kernel> read_signatures(clang::ASTContext &tree);
