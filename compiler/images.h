// What stands for an image or a sampler. To clang, each is a pointer to something unknown.
#pragma once

#include <llvm/ADT/SetVector.h>

#include "compiler/program.h"

// As builtins/pixels.h declares them.
constexpr llvm::StringLiteral READ_PIXEL = "__anydev_read_pixel";
constexpr llvm::StringLiteral WRITE_PIXEL = "__anydev_write_pixel";

// Has each kernel take the address of an image_view for an image, and 32 bits for a sampler, as in
// formats/image_view.h. Everywhere else, clang's pointers then hold these as numbers.
void lower_image_params(Program &program);

// The read_image functions that the module has, and their helpers.
llvm::SetVector<llvm::Function *> sampling_builtins(llvm::Module &module);
