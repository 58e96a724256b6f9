#include "compiler/cpu/memory.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>

#include "base/macros.h"
#include "compiler/calls.h"
#include "compiler/cpu/interleave.h"
#include "compiler/messages.h"

using namespace llvm;

namespace {

enum : uint64_t {
  MAX_PRIVATE_BYTES = 64 << 20,
  MAX_PRIVATE_BYTES_AT_BARRIERS = 8 << 20, // a whole group has this much at once
};

// Arrays that lay whole kilobytes apart would compete for a few sets of the cache.
uint64_t stagger(uint64_t size, Align alignment) {
  return size % 1024 || !size ? size : size + std::max<uint64_t>(alignment.value(), CACHE_LINE);
}

class Placement {
 public:
  Layout layout;

  explicit Placement(const Body &given)
      : body(given), function(*given.function), builder(&*function.getEntryBlock().begin()) {
    layout.has_barriers = any_of(instructions(function), [](const Instruction &instruction) {
      return is_call_to(instruction, BARRIER);
    });
    owner = function.getArg(layout.has_barriers ? ITEM : LANE);
  }

  void place_local_variables() {
    for (GlobalVariable &variable : function.getParent()->globals()) {
      if (variable.getAddressSpace() != LOCAL_SPACE) continue;
      convertUsersOfConstantsToInstructions({&variable}, &function);
      auto is_here = [&](Use &use) {
        auto *user = dyn_cast<Instruction>(use.getUser());
        return user && user->getFunction() == &function;
      };
      if (none_of(variable.uses(), is_here)) continue;
      const DataLayout &data = function.getDataLayout();
      uint64_t size = data.getTypeAllocSize(variable.getValueType());
      layout.local_bytes += size;
      Value *address = reserve(size, data.getPreferredAlign(&variable));
      variable.replaceUsesWithIf(builder.CreateAddrSpaceCast(address, variable.getType()), is_here);
    }
    local_end = layout.fixed_bytes;
  }

  void place_private_variables() {
    SmallVector<std::pair<AllocaInst *, uint64_t>> offsets;
    for (AllocaInst *variable : find_private_variables()) {
      if (try_interleaving(*variable)) continue;
      layout.alignment = std::max(layout.alignment, variable->getAlign());
      private_alignment = std::max(private_alignment, variable->getAlign());
      offsets.emplace_back(variable, alignTo(layout.private_bytes, variable->getAlign()));
      layout.private_bytes = SaturatingAdd(offsets.back().second, size_of(*variable));
      check_private_size();
    }
    layout.private_bytes =
        stagger(alignTo(layout.private_bytes, private_alignment), private_alignment);
    at_entry();
    own_memory = builder.CreatePtrAdd(function.getArg(PRIVATE_MEMORY),
                                      builder.CreateMul(owner, number(layout.private_bytes)));
    for (auto [variable, offset] : offsets) {
      variable->replaceAllUsesWith(builder.CreatePtrAdd(own_memory, number(offset)));
    }
    for (AllocaInst *variable : find_private_variables()) {
      variable->eraseFromParent();
    }
  }

  void answer_questions_of_space() {
    for (Instruction &call : make_early_inc_range(instructions(function))) {
      bool asks_local = is_call_to(call, "__anydev_is_local");
      if (!asks_local && !is_call_to(call, "__anydev_is_private")) continue;
      builder.SetInsertPoint(&call);
      Value *pointer = call.getOperand(0);
      call.replaceAllUsesWith(asks_local ? is_local(pointer)
                                         : is_within(pointer, own_memory, layout.private_bytes));
      call.eraseFromParent();
    }
  }

 private:
  const Body &body;
  Function &function;
  IRBuilder<> builder;
  Value *owner; // the work-item's number among those under way
  Value *own_memory = nullptr;
  uint64_t local_end = 0;
  Align private_alignment;

  Value *number(uint64_t value) {
    return builder.getInt64(value);
  }

  void at_entry() {
    builder.SetInsertPoint(function.getEntryBlock().begin());
  }

  Value *reserve(uint64_t size, Align alignment) {
    at_entry();
    return builder.CreatePtrAdd(function.getArg(SCRATCH), number(layout.reserve(size, alignment)));
  }

  uint64_t size_of(const AllocaInst &variable) const {
    std::optional<TypeSize> size = variable.getAllocationSize(function.getDataLayout());
    if (!size) refuse("kernel '" + body.kernel->name + "' has an array of variable length");
    return *size;
  }

  // Drops the marks of their lifetimes, which only a variable on the stack may have.
  SmallVector<AllocaInst *> find_private_variables() {
    SmallVector<AllocaInst *> variables;
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      if (auto *variable = dyn_cast<AllocaInst>(&instruction)) variables.push_back(variable);
      if (instruction.isLifetimeStartOrEnd()) instruction.eraseFromParent();
    }
    return variables;
  }

  bool try_interleaving(AllocaInst &variable) {
    uint64_t element = interleavable_element(variable);
    if (!element) return false;
    uint64_t count = layout.has_barriers ? MAX_GROUP_SIZE + CACHE_LINE / element : MAX_LANES;
    Value *all = reserve(size_of(variable) * count, Align(CACHE_LINE));
    interleave(variable, builder.CreatePtrAdd(all, builder.CreateMul(owner, number(element))),
               count);
    return true;
  }

  void check_private_size() const {
    uint64_t limit = layout.has_barriers ? MAX_PRIVATE_BYTES_AT_BARRIERS : MAX_PRIVATE_BYTES;
    if (layout.private_bytes <= limit) return;
    refuse("kernel '" + body.kernel->name + "' needs " + Twine(layout.private_bytes) +
           " bytes of private memory; on the CPU, a work-item " +
           (layout.has_barriers ? "that meets barriers " : "") + "has " + Twine(limit));
  }

  Value *is_within(Value *pointer, Value *start, uint64_t size) {
    Value *offset = builder.CreatePtrDiff(builder.getInt8Ty(), pointer, start);
    return builder.CreateICmpULE(offset, number(size));
  }

  Value *is_local(Value *pointer) {
    // The gap after each reservation keeps the end of these apart from what follows.
    Value *is_variable = local_end ? is_within(pointer, function.getArg(SCRATCH), local_end - 1)
                                   : builder.getFalse();
    auto first = find_if(body.kernel->params,
                         [](const Param &param) { return param.kind == ANYDEV_ARG_LOCAL; });
    if (first == body.kernel->params.end()) return is_variable;
    Value *start = function.getArg(PLACE_COUNT + unsigned(first - body.kernel->params.begin()));
    start = builder.CreateAddrSpaceCast(start, pointer->getType());
    Value *end = function.getArg(LOCAL_ARGS_END);
    return builder.CreateOr(is_variable, builder.CreateAnd(builder.CreateICmpUGE(pointer, start),
                                                           builder.CreateICmpULE(pointer, end)));
  }
};

} // namespace

bool points_to_local(const Value *pointer) {
  auto is_in_local = [](const Value *value) {
    return value->getType()->getPointerAddressSpace() == LOCAL_SPACE;
  };
  while (!is_in_local(pointer) && isa<GetElementPtrInst, AddrSpaceCastInst>(pointer)) {
    pointer = cast<Instruction>(pointer)->getOperand(0);
  }
  return is_in_local(pointer);
}

uint64_t Layout::reserve(uint64_t size, Align wanted) {
  alignment = std::max(alignment, wanted);
  uint64_t offset = alignTo(fixed_bytes, std::max(wanted, Align(CACHE_LINE)));
  fixed_bytes = offset + size + 1;
  return offset;
}

Layout lay_out_memory(const Body &body) {
  // The optimiser has noted that the body touches none of this memory, which is about to be untrue.
  body.function->removeFnAttr(Attribute::Memory);
  for (unsigned place = SCRATCH; place < PLACE_COUNT; place++) {
    body.function->setAttributes(
        body.function->getAttributes().removeParamAttributes(body.function->getContext(), place));
  }
  Placement placement(body);
  placement.place_local_variables();
  placement.place_private_variables();
  placement.answer_questions_of_space();
  return placement.layout;
}
