// How a value of LLVM is held in SPIR-V: as a flat list of scalars.
//
// An integer is filled up with zeros to a word, a long or two longs. A half is its bits, and a
// pointer is a number.
#pragma once

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/DerivedTypes.h>

#include "compiler/vulkan/spirv.h"

using Parts = llvm::SmallVector<Scalar, 4>;

enum { MAX_INTEGER_BITS = 128 };

llvm::SmallVector<Kind> kinds_of(llvm::Type *type);

// Some bits of a value, at the bottom of a word or a long that is otherwise 0.
struct Field {
  Scalar bits;
  unsigned width;
};
using Fields = llvm::SmallVector<Field, 4>;

// For a scalar or a vector, from the lowest bit on. Bits that the fields lack are 0.
Fields fields_of(llvm::ArrayRef<Scalar> parts, llvm::Type *type);
Parts parts_from(llvm::ArrayRef<Field> fields, llvm::Type *type);

// Up to 64 bits, from any place.
Scalar slice_of(llvm::ArrayRef<Field> fields, unsigned start, unsigned width);

// Each is for a word or a long that has an integer of `width` bits.
Scalar cut_to(Scalar integer, unsigned width);
Scalar with_sign(Scalar integer, unsigned width);
