// Steering round code that clang is known to get wrong.
#pragma once

#include <clang/AST/ASTConsumer.h>

#include <memory>

// Returns a consumer that mends each function, and then hands it to the generator.
std::unique_ptr<clang::ASTConsumer> avoid_clang_faults(
    std::unique_ptr<clang::ASTConsumer> generator);
