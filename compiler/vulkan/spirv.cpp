#include "compiler/vulkan/spirv.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "formats/vulkan_block.h"

using namespace llvm;

namespace {

void put(Words &section, spv::Op op, ArrayRef<uint32_t> first, ArrayRef<uint32_t> rest = {}) {
  section.push_back(uint32_t(1 + first.size() + rest.size()) << 16 | op);
  append_range(section, first);
  append_range(section, rest);
}

Words text(StringRef characters) {
  Words words(characters.size() / 4 + 1);
  memcpy(words.data(), characters.data(), characters.size());
  return words;
}

} // namespace

// ---- Scalars

Scalar Scalar::like(uint64_t value) const {
  return code->constant(kind, value);
}

Scalar Scalar::as(Kind other) const {
  if (other == kind) return *this;
  if (other == TRUTH) return (*this & 1).test(spv::OpINotEqual, like(0));
  if (kind == TRUTH) return choose(code->constant(other, 1), code->constant(other, 0));
  return code->compute(spv::OpUConvert, other, id);
}

Scalar Scalar::bits_as(Kind other) const {
  return other == kind ? *this : code->compute(spv::OpBitcast, other, id);
}

Scalar Scalar::apply(spv::Op op, Scalar right) const {
  return code->compute(op, kind, {id, right.id});
}

Scalar Scalar::test(spv::Op op, Scalar right) const {
  return code->compute(op, TRUTH, {id, right.id});
}

Scalar Scalar::choose(Scalar when_true, Scalar when_false) const {
  return code->compute(spv::OpSelect, when_true.kind, {id, when_true.id, when_false.id});
}

Scalar Scalar::operator!() const {
  return code->compute(spv::OpLogicalNot, TRUTH, id);
}

// NOLINTBEGIN(bugprone-macro-parentheses): operators
#define OPERATOR(sign, for_truths, for_integers)                              \
  Scalar Scalar::operator sign(Scalar right) const {                          \
    return apply(kind == TRUTH ? spv::for_truths : spv::for_integers, right); \
  }
// NOLINTEND(bugprone-macro-parentheses)
OPERATOR(&, OpLogicalAnd, OpBitwiseAnd)
OPERATOR(|, OpLogicalOr, OpBitwiseOr)
OPERATOR(^, OpLogicalNotEqual, OpBitwiseXor)
OPERATOR(+, OpLogicalNotEqual, OpIAdd)
OPERATOR(-, OpLogicalNotEqual, OpISub)
OPERATOR(*, OpLogicalAnd, OpIMul)

Scalar Scalar::operator<<(Scalar right) const {
  return apply(spv::OpShiftLeftLogical, right);
}

Scalar Scalar::operator>>(Scalar right) const {
  return apply(spv::OpShiftRightLogical, right);
}

Scalar Scalar::operator&(uint64_t right) const {
  return *this & like(right);
}

Scalar Scalar::operator+(uint64_t right) const {
  return right ? *this + like(right) : *this;
}

Scalar Scalar::operator<<(unsigned right) const {
  return right ? *this << code->constant(WORD, right) : *this;
}

Scalar Scalar::operator>>(unsigned right) const {
  return right ? *this >> code->constant(WORD, right) : *this;
}

// ---- Declarations

void Spirv::decorate(Id id, ArrayRef<uint32_t> decoration) {
  put(decorations, spv::OpDecorate, id, decoration);
}

// A type has no result type, and so gives 0.
Id Spirv::declare(spv::Op op, Id result_type, ArrayRef<uint32_t> operands) {
  Words key{op, result_type};
  append_range(key, operands);
  Id &id = known[key];
  if (id) return id;
  id = new_id();
  put(declarations, op, result_type ? Words{result_type, id} : Words{id}, operands);
  return id;
}

Id Spirv::declare_type(spv::Op op, ArrayRef<uint32_t> operands) {
  return declare(op, 0, operands);
}

Id Spirv::type(Kind kind, unsigned count) {
  if (count > 1) return declare_type(spv::OpTypeVector, {type(kind), count});
  if (kind == TRUTH) return declare_type(spv::OpTypeBool, {});
  if (kind == DOUBLE) require(spv::CapabilityFloat64);
  if (kind >= SINGLE) return declare_type(spv::OpTypeFloat, kind == SINGLE ? 32 : 64);
  return declare_type(spv::OpTypeInt, {kind == WORD ? 32U : 64U, 0});
}

Id Spirv::pointer_type(spv::StorageClass storage, Id pointee) {
  return declare_type(spv::OpTypePointer, {storage, pointee});
}

Scalar Spirv::constant(Kind kind, uint64_t bits) {
  if (kind == TRUTH)
    return {this, declare(bits & 1 ? spv::OpConstantTrue : spv::OpConstantFalse, type(kind), {}),
            kind};
  const uint32_t words[] = {uint32_t(bits), uint32_t(bits >> 32)};
  return {
      this,
      declare(spv::OpConstant, type(kind), ArrayRef(words, kind == LONG || kind == DOUBLE ? 2 : 1)),
      kind};
}

Scalar Spirv::setting(uint32_t number) {
  Id &id = known[{spv::OpSpecConstant, number}];
  if (!id) {
    id = new_id();
    put(declarations, spv::OpSpecConstant, {type(WORD), id, 1});
    decorate(id, {spv::DecorationSpecId, number});
  }
  return {this, id, WORD};
}

Id Spirv::variable(spv::StorageClass storage, Id pointee) {
  bool is_own = storage == spv::StorageClassFunction;
  Id id = new_id();
  Id pointer = pointer_type(storage, pointee);
  put(is_own ? variables : declarations, spv::OpVariable, {pointer, id, storage});
  if (!is_own) interface.push_back(id);
  return id;
}

Id Spirv::input(spv::BuiltIn which, Id pointee) {
  Id &id = known[{spv::OpVariable, which}];
  if (!id)
    decorate(id = variable(spv::StorageClassInput, pointee), {spv::DecorationBuiltIn, which});
  return id;
}

Id Spirv::pushed_words(uint32_t count) {
  Id &id = known[{spv::OpTypeStruct}];
  if (id) return id;
  Id record = new_id();
  put(declarations, spv::OpTypeStruct, record, Words(count, type(WORD)));
  decorate(record, spv::DecorationBlock);
  for (uint32_t i = 0; i < count; i++) {
    put(decorations, spv::OpMemberDecorate, {record, i, spv::DecorationOffset, 4 * i});
  }
  return id = variable(spv::StorageClassPushConstant, record);
}

// ---- Code

void Spirv::begin_function(Id function, MutableArrayRef<Scalar> parameters) {
  Words types{declare_type(spv::OpTypeVoid, {})};
  for (const Scalar &parameter : parameters) {
    types.push_back(type(parameter.kind));
  }
  put(functions, spv::OpFunction,
      {types[0], function, spv::FunctionControlMaskNone, declare_type(spv::OpTypeFunction, types)});
  for (Scalar &parameter : parameters) {
    parameter.id = new_id();
    put(functions, spv::OpFunctionParameter, {type(parameter.kind), parameter.id});
  }
  put(functions, spv::OpLabel, new_id());
}

void Spirv::end_function() {
  add(spv::OpReturn, {});
  add(spv::OpFunctionEnd, {});
  append_range(functions, std::exchange(variables, {}));
  append_range(functions, std::exchange(body, {}));
}

void Spirv::add(spv::Op op, ArrayRef<uint32_t> operands) {
  put(body, op, operands);
}

Id Spirv::compute(spv::Op op, Id result_type, ArrayRef<uint32_t> operands) {
  Id id = new_id();
  put(body, op, {result_type, id}, operands);
  return id;
}

Scalar Spirv::compute(spv::Op op, Kind kind, ArrayRef<uint32_t> operands) {
  return {this, compute(op, type(kind), operands), kind};
}

Id Spirv::extended(GLSLstd450 function, Id result_type, ArrayRef<uint32_t> operands) {
  Words all{GLSL, function};
  append_range(all, operands);
  return compute(spv::OpExtInst, result_type, all);
}

Scalar Spirv::thread() {
  return compute(spv::OpLoad, WORD, input(spv::BuiltInLocalInvocationIndex, type(WORD)));
}

Scalar Spirv::exactly(Scalar result) {
  decorate(result.id, spv::DecorationNoContraction);
  return result;
}

Scalar Spirv::part(Id vector, Kind kind, unsigned index) {
  return compute(spv::OpCompositeExtract, kind, {vector, index});
}

// ---- The module

Words Spirv::finish(Id entry) {
  enum : uint32_t { VERSION_1_5 = 0x10500 }; // that of Vulkan 1.2
  Id group = declare(spv::OpSpecConstantComposite, type(WORD, 3),
                     {setting(VULKAN_group_size).id, word(1), word(1)});
  decorate(group, {spv::DecorationBuiltIn, spv::BuiltInWorkgroupSize});
  capabilities.insert({spv::CapabilityShader, spv::CapabilityInt64,
                       spv::CapabilityVulkanMemoryModel,
                       spv::CapabilityPhysicalStorageBufferAddresses});
  Words module{spv::MagicNumber, VERSION_1_5, 0, next_id, 0};
  for (spv::Capability capability : capabilities) {
    put(module, spv::OpCapability, capability);
  }
  if (capabilities.count(spv::CapabilityDotProduct))
    put(module, spv::OpExtension, text("SPV_KHR_integer_dot_product"));
  put(module, spv::OpExtInstImport, GLSL, text("GLSL.std.450"));
  put(module, spv::OpMemoryModel,
      {spv::AddressingModelPhysicalStorageBuffer64, spv::MemoryModelVulkan});
  Words name = text("main");
  append_range(name, interface);
  put(module, spv::OpEntryPoint, {spv::ExecutionModelGLCompute, entry}, name);
  put(module, spv::OpExecutionMode, {entry, spv::ExecutionModeLocalSize, 1, 1, 1});
  for (const Words *section : {&decorations, &declarations, &functions}) {
    append_range(module, *section);
  }
  return module;
}
