// A program on its way through the compiler.
#pragma once

#include <llvm/IR/Module.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "anydev/anydev.h"

// Pointers to private memory and generic ones share a number, as do global and constant ones.
enum AddressSpace : unsigned { GENERIC_SPACE = 0, GLOBAL_SPACE = 1, LOCAL_SPACE = 3 };

// The first fields are as in formats/bundle.h.
struct Param {
  std::string name, type_name, resolved_type;
  anydev_arg_kind kind;
  size_t size, alignment;
  bool is_constant; // it points to `constant` memory

  // Whether a plugin is given `size` bytes for it, as it is for an image or a sampler too.
  bool is_by_value() const {
    return kind != ANYDEV_ARG_POINTER && kind != ANYDEV_ARG_LOCAL;
  }

  anydev_param for_plugin() const {
    return {kind, is_by_value() ? size : 0, type_name.c_str(), 0};
  }
};

// Its function has the same name and parameters. A struct is passed as a `byval` pointer, and an
// image or a sampler as images.h says.
struct Kernel {
  std::string name;
  std::vector<Param> params;
  std::array<size_t, 3> required_group; // all zero if any size will do

  bool has_local_params() const {
    return llvm::any_of(params, [](const Param &param) { return param.kind == ANYDEV_ARG_LOCAL; });
  }
};

struct Program {
  std::unique_ptr<llvm::Module> module;
  std::vector<Kernel> kernels;
};
