// lld, on files in memory.
#pragma once

#include <llvm/Support/MemoryBuffer.h>

// Returns the path of a file that has these bytes.
std::string in_memory(llvm::StringRef bytes);

// Takes files and options, and returns the path of a shared library.
std::string link_library(llvm::ArrayRef<std::string> inputs);

std::unique_ptr<llvm::MemoryBuffer> read_library(const std::string &path);
