#include "compiler/vulkan/primitives.h"

#include <llvm/IR/IntrinsicInst.h>

#include "formats/vulkan_block.h"

using namespace llvm;

namespace {

Words ids_of(ArrayRef<Scalar> values) {
  Words ids;
  for (Scalar value : values) {
    ids.push_back(value.id);
  }
  return ids;
}

Scalar extended(GLSLstd450 function, ArrayRef<Scalar> arguments) {
  Spirv &code = *arguments[0].code;
  Kind kind = arguments[0].kind;
  return {&code, code.extended(function, code.type(kind), ids_of(arguments)), kind};
}

// ---- LLVM's

const std::pair<Intrinsic::ID, GLSLstd450> real_functions[] = {
    {Intrinsic::ceil, GLSLstd450Ceil},       {Intrinsic::fabs, GLSLstd450FAbs},
    {Intrinsic::floor, GLSLstd450Floor},     {Intrinsic::fmuladd, GLSLstd450Fma},
    {Intrinsic::maxnum, GLSLstd450NMax},     {Intrinsic::minnum, GLSLstd450NMin},
    {Intrinsic::maximumnum, GLSLstd450NMax}, {Intrinsic::minimumnum, GLSLstd450NMin},
    {Intrinsic::rint, GLSLstd450RoundEven},  {Intrinsic::roundeven, GLSLstd450RoundEven},
    {Intrinsic::sqrt, GLSLstd450Sqrt},       {Intrinsic::trunc, GLSLstd450Trunc},
};

std::optional<Parts> write_intrinsic(Spirv &code, const IntrinsicInst &call,
                                     ArrayRef<Scalar> arguments) {
  for (auto [intrinsic, function] : real_functions) {
    if (intrinsic == call.getIntrinsicID())
      return Parts{code.exactly(extended(function, arguments))};
  }
  switch (call.getIntrinsicID()) {
    case Intrinsic::ctpop:
      return Parts{code.compute(spv::OpBitCount, WORD, arguments[0].id)};
    case Intrinsic::bitreverse:
      return Parts{code.compute(spv::OpBitReverse, WORD, arguments[0].id)};
    case Intrinsic::ctlz:
      return Parts{code.constant(WORD, 31) - extended(GLSLstd450FindUMsb, arguments[0])};
    default:
      return std::nullopt;
  }
}

// ---- Ours

std::optional<Scalar> read_place(Spirv &code, StringRef name) {
#define SETTING(which) \
  if (name == #which) return code.setting(VULKAN_##which);
  VULKAN_SETTINGS(SETTING)
  if (name == "thread") return code.thread();
  bool is_count = name.consume_front("blocks_");
  if (!is_count && !name.consume_front("block_")) return std::nullopt;
  Id three = code.type(WORD, 3);
  Id input = code.input(is_count ? spv::BuiltInNumWorkgroups : spv::BuiltInWorkgroupId, three);
  return code.part(code.compute(spv::OpLoad, three, input), WORD, unsigned(name[0] - 'x'));
}

bool write_barrier(Spirv &code, StringRef name) {
  bool meets = name.consume_front("meet_");
  if (!meets && !name.consume_front("fence_")) return false;
  uint32_t semantics = spv::MemorySemanticsAcquireReleaseMask |
                       spv::MemorySemanticsWorkgroupMemoryMask |
                       spv::MemorySemanticsMakeAvailableMask | spv::MemorySemanticsMakeVisibleMask;
  if (name != "locally") semantics |= spv::MemorySemanticsUniformMemoryMask;
  if (name == "sub_group") code.require(spv::CapabilityGroupNonUniform);
  Id scope = code.word(name == "device"      ? spv::ScopeQueueFamily
                       : name == "sub_group" ? spv::ScopeSubgroup
                                             : spv::ScopeWorkgroup);
  if (meets) {
    code.add(spv::OpControlBarrier, {scope, scope, code.word(semantics)});
  } else {
    code.add(spv::OpMemoryBarrier, {scope, code.word(semantics)});
  }
  return true;
}

std::optional<Scalar> write_operation(Spirv &code, StringRef name, ArrayRef<Scalar> x) {
  if (name.starts_with("rough_fma_")) return code.exactly(extended(GLSLstd450Fma, x));
  if (name == "rough_divide") return code.exactly(x[0].apply(spv::OpFDiv, x[1]));
  if (name == "shuffle") {
    code.require(spv::CapabilityGroupNonUniformShuffle);
    Scalar lane = x[1] & (code.setting(VULKAN_sub_group_size) - x[1].like(1));
    return code.compute(spv::OpGroupNonUniformShuffle, WORD,
                        {code.word(spv::ScopeSubgroup), x[0].id, lane.id});
  }
  if (name == "ballot") {
    code.require(spv::CapabilityGroupNonUniformBallot);
    return code.part(code.compute(spv::OpGroupNonUniformBallot, code.type(WORD, 4),
                                  {code.word(spv::ScopeSubgroup), x[0].id}),
                     WORD, 0);
  }
  if (!name.consume_front("dot_")) return std::nullopt;
  code.require(spv::CapabilityDotProduct);
  code.require(spv::CapabilityDotProductInput4x8BitPacked);
  spv::Op op = name == "ss" ? spv::OpSDot : name == "su" ? spv::OpSUDot : spv::OpUDot;
  return code.compute(op, WORD,
                      {x[0].id, x[1].id, spv::PackedVectorFormatPackedVectorFormat4x8Bit});
}

} // namespace

std::optional<Parts> write_primitive(Spirv &code, const CallInst &call,
                                     ArrayRef<Scalar> arguments) {
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&call))
    return write_intrinsic(code, *intrinsic, arguments);
  StringRef name = call.getCalledFunction()->getName();
  name.consume_front("__anydev_");
  if (write_barrier(code, name)) return Parts{};
  std::optional<Scalar> result =
      arguments.empty() ? read_place(code, name) : write_operation(code, name, arguments);
  if (!result) return std::nullopt;
  return Parts{*result};
}
