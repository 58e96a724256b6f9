// One kernel on its way to SPIR-V, with a module of its own.
#pragma once

#include "compiler/target.h"

// Vulkan has addresses only for global memory. Local and private memory are each an array of words,
// and a pointer there is a number, from VULKAN_LOCAL_START on. A generic pointer to either has a
// tag as its high word.
enum : unsigned { PRIVATE_SPACE = 5 };
enum : uint32_t { LOCAL_TAG = 0x7ffffffe, PRIVATE_TAG = 0x7fffffff };

constexpr llvm::StringLiteral BLOCK = "__anydev_block";

struct Shader {
  const Kernel &kernel;
  Program program;
  llvm::Function *entry = nullptr;

  // As in formats/vulkan_code.h.
  std::string problem;
  std::vector<uint32_t> pushed;
  bool needs_block = false, prints = false;
  std::vector<size_t> offsets;
  size_t block_bytes = 0, local_bytes = 0;
  unsigned flat_dims = 0;

  uint64_t private_bytes = 0;

  Shader(const Kernel &own, std::unique_ptr<llvm::Module> copy)
      : kernel(own), program{std::move(copy), {}} {}

  // It is no error until the program is loaded, since a bundle also serves other targets.
  void lack(const llvm::Twine &thing) {
    if (problem.empty()) problem = ("needs " + thing + ", which the Vulkan backend lacks").str();
  }
};
