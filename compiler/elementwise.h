// Vector overloads of built-in functions, made from the scalar ones.
#pragma once

#include <llvm/IR/Function.h>

#include <string>

// The mangled name of the overload that takes an element in place of each vector.
std::string scalar_overload_of(llvm::StringRef name);

// Gives a function that returns a vector a body, which calls `scalar_name` for each element. Scalar
// arguments are passed to every call. A pointer is to a vector of further results.
void define_elementwise(llvm::Function &function, llvm::StringRef scalar_name);
