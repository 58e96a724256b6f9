#include "compiler/cuda/wide_products.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace {

constexpr unsigned WORD_BITS = 32;

// Other products may be parts of addresses, which the back end's passes must still see into.
bool is_taken_apart(const Instruction &product) {
  return any_of(product.users(), [](const User *user) {
    unsigned opcode = cast<Instruction>(user)->getOpcode();
    return opcode == Instruction::LShr || opcode == Instruction::Xor;
  });
}

bool multiplies_words(const Instruction &instruction) {
  auto is_word = [&](const Value *factor) {
    return computeKnownBits(factor, instruction.getDataLayout()).countMaxActiveBits() <= WORD_BITS;
  };
  return instruction.getOpcode() == Instruction::Mul &&
         instruction.getType()->isIntegerTy(2 * WORD_BITS) &&
         all_of(instruction.operands(), is_word);
}

bool is_plainly_narrow(const Instruction &product) {
  return all_of(product.operands(), IsaPred<ZExtInst, Constant>);
}

// The back end would fold any spelling in plain IR back into the one that it handles badly.
void narrow(Instruction &product) {
  IRBuilder<> builder(&product);
  Type *word = builder.getIntNTy(WORD_BITS);
  InlineAsm *multiply = InlineAsm::get(FunctionType::get(product.getType(), {word, word}, false),
                                       "mul.wide.u32 $0, $1, $2;", "=l,r,r", false);
  CallInst *call = builder.CreateCall(multiply, {builder.CreateTrunc(product.getOperand(0), word),
                                                 builder.CreateTrunc(product.getOperand(1), word)});
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  product.replaceAllUsesWith(call);
  product.eraseFromParent();
}

} // namespace

void narrow_wide_products(Module &module) {
  SmallVector<Instruction *> products;
  for (Function &function : module) {
    for (Instruction &instruction : instructions(function)) {
      if (multiplies_words(instruction) && is_taken_apart(instruction) &&
          !is_plainly_narrow(instruction)) {
        products.push_back(&instruction);
      }
    }
  }
  for (Instruction *product : products) {
    narrow(*product);
  }
}
