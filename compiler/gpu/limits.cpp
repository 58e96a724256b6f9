#include "compiler/gpu/limits.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include "compiler/calls.h"
#include "compiler/messages.h"

using namespace llvm;

namespace {

struct Usage {
  uint64_t bytes = 0;
  uint64_t largest_bytes = 0;
  StringRef largest_name;
  const Instruction *largest_use = nullptr;

  void add(uint64_t size, Align alignment, StringRef name, const Instruction &use) {
    bytes = SaturatingAdd(alignTo(bytes, alignment), size);
    if (size <= largest_bytes) return;
    largest_bytes = size;
    largest_name = name;
    largest_use = &use;
  }

  void check(const Kernel &kernel, const Card &card, StringRef kind, uint64_t limit,
             StringRef advice) const {
    if (bytes <= limit) return;
    refuse_at(*largest_use, "kernel '" + kernel.name + "' declares " + Twine(bytes) + " bytes of " +
                                kind + " memory, " + Twine(largest_bytes) + " of them in '" +
                                largest_name + "', and " + card.name + " allows " + Twine(limit) +
                                advice);
  }
};

// An alloca has no line of its own.
const Instruction &first_use(const AllocaInst &variable) {
  for (const Instruction &instruction : instructions(variable.getFunction())) {
    if (is_contained(instruction.operand_values(), &variable)) return instruction;
  }
  return variable;
}

// Of the function and its deepest chain of calls.
Usage private_usage(const Function &function, DenseMap<const Function *, Usage> &known) {
  if (known.contains(&function)) return known[&function];
  Usage usage;
  for (const Instruction &instruction : instructions(function)) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    Usage deeper = call ? private_usage(*call->getCalledFunction(), known) : Usage();
    if (deeper.bytes > usage.bytes) usage = deeper;
  }
  for (const Instruction &instruction : instructions(function)) {
    const auto *variable = dyn_cast<AllocaInst>(&instruction);
    if (!variable) continue;
    uint64_t size = function.getDataLayout().getTypeAllocSize(variable->getAllocatedType());
    usage.add(size, variable->getAlign(), variable->getName(),
              size > usage.largest_bytes ? first_use(*variable) : *variable);
  }
  return known[&function] = usage;
}

void find_local_variables(const Value &value, SetVector<const GlobalVariable *> &found) {
  if (const auto *variable = dyn_cast<GlobalVariable>(&value)) {
    if (variable->getAddressSpace() == LOCAL_SPACE) found.insert(variable);
  } else if (isa<ConstantExpr, ConstantAggregate>(value)) {
    for (const Value *operand : cast<User>(value).operand_values()) {
      find_local_variables(*operand, found);
    }
  }
}

Usage local_usage(const Function &kernel) {
  Usage usage;
  SetVector<const GlobalVariable *> found;
  for (const Function *function : functions_called_by(kernel)) {
    for (const Instruction &instruction : instructions(function)) {
      size_t counted = found.size();
      for (const Value *operand : instruction.operand_values()) {
        find_local_variables(*operand, found);
      }
      for (const GlobalVariable *variable : found.getArrayRef().drop_front(counted)) {
        uint64_t size = kernel.getDataLayout().getTypeAllocSize(variable->getValueType());
        StringRef name = variable->getName().split('.').second; // after its kernel's
        usage.add(size, variable->getAlign().valueOrOne(), name, instruction);
      }
    }
  }
  return usage;
}

void check_parameters(const Kernel &kernel, const Card &card) {
  uint64_t limit = 4096 - card.geometry_bytes;
  uint64_t bytes = 0;
  for (const Param &param : kernel.params) {
    size_t word = param.kind == ANYDEV_ARG_LOCAL ? sizeof(uint32_t) : sizeof(uint64_t);
    bool is_value = param.is_by_value();
    bytes = alignTo(bytes, is_value ? param.alignment : word) + (is_value ? param.size : word);
    if (bytes <= limit) continue;
    refuse("with '" + param.name + "', the parameters of kernel '" + kernel.name + "' take " +
           Twine(bytes) + " bytes, and " + card.name + " allows " + Twine(limit) +
           "; pass a pointer");
  }
}

} // namespace

bool declares_local_memory(const Function &kernel) {
  return local_usage(kernel).bytes != 0;
}

void check_limits(const Program &program, const Card &card) {
  DenseMap<const Function *, Usage> known;
  for (const Kernel &kernel : program.kernels) {
    const Function &function = *program.module->getFunction(kernel.name);
    check_parameters(kernel, card);
    local_usage(function).check(kernel, card, "local", card.max_local_bytes, card.local_advice);
    private_usage(function, known).check(kernel, card, "private", card.max_private_bytes, "");
  }
}
