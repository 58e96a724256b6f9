#include "compiler/cpu/pixels.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/calls.h"
#include "compiler/images.h"
#include "compiler/library.h"

using namespace llvm;

namespace {

constexpr StringLiteral READ_VECTOR = "__anydev_read_pixels";
constexpr StringLiteral WRITE_VECTOR = "__anydev_write_pixels";
enum : unsigned { CHANNELS = 4, LANES = 8 };

// Calls the second form for each LANES lanes, and returns the results end to end.
Value *call_in_pieces(CallInst &call, ArrayRef<Value *> vectors, Lanes &lanes) {
  IRBuilder<> &builder = lanes.builder;
  bool reads = is_call_to(call, READ_PIXEL);
  Type *result =
      reads ? FixedVectorType::get(builder.getInt32Ty(), CHANNELS * LANES) : call.getType();
  SmallVector<Value *> results;
  for (unsigned start = 0; start < lanes.flow.width; start += LANES) {
    SmallVector<Value *> arguments = {lanes.first(call.getArgOperand(0))};
    for (Value *all : vectors) {
      arguments.push_back(builder.CreateShuffleVector(all, createSequentialMask(start, LANES, 0)));
    }
    auto types = map_to_vector(arguments, [](Value *value) { return value->getType(); });
    FunctionCallee callee = call.getModule()->getOrInsertFunction(
        reads ? READ_VECTOR : WRITE_VECTOR, FunctionType::get(result, types, false));
    results.push_back(builder.CreateCall(callee, arguments));
  }
  if (!reads) return nullptr;
  return results.size() > 1 ? concatenateVectors(builder, results) : results[0];
}

Value *take_channel(ExtractElementInst &part, Lanes &lanes) {
  auto channel = unsigned(cast<ConstantInt>(part.getIndexOperand())->getZExtValue());
  SmallVector<int> picks;
  for (unsigned lane = 0; lane < lanes.flow.width; lane++) {
    picks.push_back(int((lane / LANES * CHANNELS + channel) * LANES + lane % LANES));
  }
  return lanes.builder.CreateShuffleVector(lanes.all(part.getVectorOperand()), picks);
}

} // namespace

bool reads_pixels(const Function &function) {
  return any_of(instructions(function),
                [](const Value &each) { return is_call_to(each, READ_PIXEL); });
}

bool is_pixel_access(const Instruction &instruction, const Convergence &flow) {
  if (const auto *part = dyn_cast<ExtractElementInst>(&instruction)) {
    const auto *read = dyn_cast<CallInst>(part->getVectorOperand());
    return read && isa<ConstantInt>(part->getIndexOperand()) && is_pixel_access(*read, flow);
  }
  return (is_call_to(instruction, READ_PIXEL) || is_call_to(instruction, WRITE_PIXEL)) &&
         flow.shape(instruction.getOperand(0)).is_uniform();
}

// An inactive lane may have any coordinates, even poison. For a write it gets an x that is outside.
void widen_pixel_access(Instruction &access, Value *mask, Lanes &lanes) {
  Value *result = nullptr;
  if (auto *call = dyn_cast<CallInst>(&access)) {
    auto vectors = map_to_vector(drop_begin(call->args()), [&](Value *argument) {
      return lanes.builder.CreateFreeze(lanes.all(argument));
    });
    if (mask && is_call_to(access, WRITE_PIXEL)) {
      Value *outside = Constant::getAllOnesValue(vectors[0]->getType());
      vectors[0] = lanes.builder.CreateSelect(mask, vectors[0], outside);
    }
    result = call_in_pieces(*call, vectors, lanes);
  } else {
    result = take_channel(cast<ExtractElementInst>(access), lanes);
  }
  lanes.parts[&access].all = result;
}

void link_pixel_vectors(const Build &build) {
  Module &module = *build.program.module;
  if (module.getFunction(READ_VECTOR) || module.getFunction(WRITE_VECTOR)) {
    link_more_builtins(module, build.library);
  }
}
