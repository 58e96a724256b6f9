// Arithmetic, comparisons and conversions, on one scalar of LLVM's.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "compiler/vulkan/values.h"

// Each gives nothing for what it cannot do.
Parts calculate(unsigned opcode, llvm::Type *type, llvm::ArrayRef<Scalar> left,
                llvm::ArrayRef<Scalar> right);
Parts convert(unsigned opcode, llvm::Type *from, llvm::Type *to, llvm::ArrayRef<Scalar> value);

Scalar compare(llvm::CmpInst::Predicate relation, llvm::Type *type, llvm::ArrayRef<Scalar> left,
               llvm::ArrayRef<Scalar> right);
