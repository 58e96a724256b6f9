// How a value differs between the work-items of a vector, which are neighbours along x.
#pragma once

#include <llvm/IR/Instructions.h>

// Each lane has `stride` more than the one before, in the arithmetic of the value's type. That is
// certain, or is likely and has to be checked at run time, or the lanes are unrelated.
struct Shape {
  enum Kind { CERTAIN, LIKELY, VARYING } kind = CERTAIN;
  int64_t stride = 0;

  // What to check of a likely one, once its operands are as their shapes say.
  enum Check {
    NOTHING,
    NO_WRAP,       // no operand passes the end of its type's range
    SAME_AT_ENDS,  // that, and the last lane is right; those between are then right too
    UNEQUAL,       // the operands are equal in no lane
    BITS_PASS,     // the second operand has ones wherever the lanes of the first differ
    BITS_BLOCKED,  // it has zeros there
    CHOOSES_FIRST, // of a select's two values
    CHOOSES_SECOND,
  } check = NOTHING;

  bool is_uniform() const {
    return kind == CERTAIN && stride == 0;
  }
};

constexpr Shape VARYING = {Shape::VARYING};

// Of a value that is sometimes one and sometimes the other.
Shape merge(Shape one, Shape other);

// Of an instruction that only computes, from those of its operands.
Shape derive_shape(const llvm::Instruction &instruction, llvm::ArrayRef<Shape> operands,
                   unsigned width);

// Whether the instruction takes its operands for signed numbers.
bool reads_signed(const llvm::Instruction &instruction);

// A load may carry the stride that its value is likely to have.
void hint_stride(llvm::LoadInst &load, int64_t stride);
Shape hinted_shape(const llvm::LoadInst &load);
