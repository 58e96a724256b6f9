#include "compiler/vulkan/writer.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/calls.h"
#include "compiler/vulkan/arithmetic.h"
#include "compiler/vulkan/memory.h"
#include "compiler/vulkan/primitives.h"
#include "compiler/vulkan/structure.h"

using namespace llvm;

namespace {

enum { MAX_NESTING = 1000 }; // SPIR-V allows a little more

const std::pair<AtomicRMWInst::BinOp, spv::Op> updates[] = {
    {AtomicRMWInst::Xchg, spv::OpAtomicExchange}, {AtomicRMWInst::Add, spv::OpAtomicIAdd},
    {AtomicRMWInst::Sub, spv::OpAtomicISub},      {AtomicRMWInst::And, spv::OpAtomicAnd},
    {AtomicRMWInst::Or, spv::OpAtomicOr},         {AtomicRMWInst::Xor, spv::OpAtomicXor},
    {AtomicRMWInst::Max, spv::OpAtomicSMax},      {AtomicRMWInst::Min, spv::OpAtomicSMin},
    {AtomicRMWInst::UMax, spv::OpAtomicUMax},     {AtomicRMWInst::UMin, spv::OpAtomicUMin},
};

// One element of a vector of `type`. A scalar stands for every element.
ArrayRef<Scalar> element(ArrayRef<Scalar> parts, Type *type, size_t index) {
  if (!type->isVectorTy()) return parts;
  size_t size = parts.size() / cast<FixedVectorType>(type)->getNumElements();
  return parts.slice(index * size, size);
}

size_t element_count(Type *type) {
  return type->isVectorTy() ? cast<FixedVectorType>(type)->getNumElements() : 1;
}

// Among the parts of a struct or an array.
size_t start_of_member(Type *type, ArrayRef<unsigned> path) {
  size_t start = 0;
  for (unsigned index : path) {
    for (unsigned i = 0; i < index; i++) {
      start += kinds_of(ExtractValueInst::getIndexedType(type, i)).size();
    }
    type = ExtractValueInst::getIndexedType(type, index);
  }
  return start;
}

class Writer {
 public:
  explicit Writer(Shader &given)
      : shader(given), data(given.program.module->getDataLayout()), memory(code, given) {}

  Words write() {
    return code.finish(function_for(*shader.entry));
  }

 private:
  Shader &shader;
  const DataLayout &data;
  Spirv code;
  Memory memory;
  DenseMap<const Function *, Id> functions;
  DenseMap<const Value *, Parts> values;

  // The variables through which a phi gets its value, or a function gives its result. Each has the
  // kind of what it holds.
  DenseMap<const Value *, Parts> variables;

  // ---- Functions

  Id function_for(Function &function) {
    if (Id known = functions.lookup(&function)) return known;
    for (const Function *callee : functions_called_by(function)) {
      if (callee != &function && !callee->isDeclaration())
        function_for(const_cast<Function &>(*callee));
    }
    Parts parameters;
    for (Argument &argument : function.args()) {
      append_range(parameters, zeros(argument.getType()));
    }
    Id id = functions[&function] = code.new_id();
    code.begin_function(id, parameters);
    const Scalar *next = parameters.begin();
    for (Argument &argument : function.args()) {
      size_t count = kinds_of(argument.getType()).size();
      values[&argument] = Parts(ArrayRef(std::exchange(next, next + count), count));
    }
    unsigned depth =
        write_structure(code, function, [&](BasicBlock &block) { return write_block(block); });
    if (depth > MAX_NESTING) shader.lack("branches that are nested over 1,000 deep");
    code.end_function();
    return id;
  }

  Parts variables_of(const Value &owner) {
    auto [place, is_new] = variables.try_emplace(&owner);
    if (!is_new) return place->second;
    const auto *function = dyn_cast<Function>(&owner);
    for (Kind kind : kinds_of(function ? function->getReturnType() : owner.getType())) {
      spv::StorageClass storage = function ? spv::StorageClassPrivate : spv::StorageClassFunction;
      place->second.push_back({&code, code.variable(storage, code.type(kind)), kind});
    }
    return place->second;
  }

  void send(const Value &owner, const Value *value) {
    Parts parts = parts_of(value);
    for (auto [variable, part] : zip(variables_of(owner), parts)) {
      code.add(spv::OpStore, {variable.id, part.id});
    }
  }

  Parts receive(const Value &owner) {
    Parts parts = variables_of(owner);
    for (Scalar &part : parts) {
      part = code.compute(spv::OpLoad, part.kind, part.id);
    }
    return parts;
  }

  // A phi's variable is set whichever way the branch goes. Another way there would set it again.
  std::optional<Scalar> write_block(BasicBlock &block) {
    for (Instruction &instruction : drop_end(block)) {
      if (is_hint(instruction) || offset_in_block(&instruction)) continue;
      Parts result = compute(instruction);
      values[&instruction] = result;
    }
    for (BasicBlock *next : successors(&block)) {
      for (PHINode &phi : next->phis()) {
        send(phi, phi.getIncomingValueForBlock(&block));
      }
    }
    Instruction *end = block.getTerminator();
    if (isa<ReturnInst>(end) && end->getNumOperands()) send(*block.getParent(), end->getOperand(0));
    if (end->getNumSuccessors() < 2) return std::nullopt;
    return parts_of(cast<BranchInst>(end)->getCondition())[0];
  }

  static bool is_hint(const Instruction &instruction) {
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    return call && call->getType()->isVoidTy() &&
           (call->isAssumeLikeIntrinsic() ||
            is_contained({Intrinsic::prefetch, Intrinsic::trap}, call->getIntrinsicID()));
  }

  Parts write_call(const CallInst &call) {
    Parts arguments;
    for (const Value *argument : call.args()) {
      append_range(arguments, parts_of(argument));
    }
    Function &callee = *call.getCalledFunction();
    if (callee.isDeclaration()) {
      std::optional<Parts> result = write_primitive(code, call, arguments);
      return result ? *result : lack(call, callee.getName());
    }
    Words operands{functions[&callee]};
    for (Scalar argument : arguments) {
      operands.push_back(argument.id);
    }
    code.compute(spv::OpFunctionCall, code.declare_type(spv::OpTypeVoid, {}), operands);
    return receive(callee);
  }

  // ---- Values

  Parts zeros(Type *type) {
    return Parts(map_range(kinds_of(type), [&](Kind kind) { return code.constant(kind, 0); }));
  }

  Parts lack(const Value &value, const Twine &operation) {
    shader.lack("the operation " + operation);
    return zeros(value.getType());
  }

  // Such an address is worked out only where something other than a load needs it.
  std::optional<uint64_t> offset_in_block(const Value *pointer) const {
    if (pointer->getType() != PointerType::get(pointer->getContext(), GLOBAL_SPACE))
      return std::nullopt;
    APInt offset(64, 0);
    if (!is_call_to(*pointer->stripAndAccumulateConstantOffsets(data, offset, true), BLOCK))
      return std::nullopt;
    return offset.getZExtValue();
  }

  Parts parts_of_constant(const Constant &value) {
    Parts parts = zeros(value.getType());
    if (value.isNullValue() || isa<UndefValue>(value)) return parts;
    if (const auto *expression = dyn_cast<ConstantExpr>(&value)) {
      Instruction *instruction = expression->getAsInstruction();
      parts = compute(*instruction);
      instruction->deleteValue();
    } else if (value.getType()->isAggregateType() || value.getType()->isVectorTy()) {
      parts.clear();
      for (unsigned i = 0; const Constant *member = value.getAggregateElement(i); i++) {
        append_range(parts, parts_of(member));
      }
    } else if (isa<ConstantInt, ConstantFP>(value)) {
      const auto *real = dyn_cast<ConstantFP>(&value);
      APInt bits = real ? real->getValue().bitcastToAPInt() : cast<ConstantInt>(value).getValue();
      for (auto [part, word] : zip(parts, ArrayRef(bits.getRawData(), bits.getNumWords()))) {
        part = part.like(word);
      }
    } else {
      shader.lack("the address of '" + value.getName() + "'");
    }
    return parts;
  }

  Parts parts_of(const Value *value) {
    if (std::optional<uint64_t> offset = offset_in_block(value))
      return {memory.block_address() + *offset};
    const auto *constant = dyn_cast<Constant>(value);
    return constant ? parts_of_constant(*constant) : values.lookup(value);
  }

  // ---- Memory

  Memory::Place place_of(const Value *pointer, Align alignment, bool is_volatile) {
    return {pointer->getType()->getPointerAddressSpace(), parts_of(pointer)[0], alignment,
            is_volatile};
  }

  Parts write_atomic(spv::Op op, const Value *pointer, Type *type,
                     ArrayRef<const Value *> operands) {
    auto bits = unsigned(data.getTypeSizeInBits(type));
    if (bits != 32 && bits != 64) shader.lack("atomic operations on " + Twine(bits) + " bits");
    Parts integers;
    for (const Value *operand : operands) {
      integers.push_back(fields_of(parts_of(operand), type)[0].bits);
    }
    Scalar old =
        memory.update(op, place_of(pointer, Align(4), false), bits == 64 ? LONG : WORD, integers);
    return parts_from(Field{old, bits}, type);
  }

  Parts write_load(const LoadInst &load) {
    const Value *pointer = load.getPointerOperand();
    if (load.isAtomic()) return write_atomic(spv::OpAtomicLoad, pointer, load.getType(), {});
    if (std::optional<uint64_t> offset = offset_in_block(pointer))
      return memory.load(Memory::Place{Memory::IN_BLOCK, {}, Align(16), false}.after(*offset),
                         load.getType());
    return memory.load(place_of(pointer, load.getAlign(), load.isVolatile()), load.getType());
  }

  Parts write_store(const StoreInst &store) {
    const Value *value = store.getValueOperand();
    if (store.isAtomic()) {
      write_atomic(spv::OpAtomicExchange, store.getPointerOperand(), value->getType(), value);
    } else {
      memory.store(place_of(store.getPointerOperand(), store.getAlign(), store.isVolatile()),
                   value->getType(), parts_of(value));
    }
    return {};
  }

  Parts write_update(const AtomicRMWInst &update) {
    for (auto [operation, op] : updates) {
      if (operation == update.getOperation())
        return write_atomic(op, update.getPointerOperand(), update.getType(),
                            update.getValOperand());
    }
    return lack(update, "atomic " + AtomicRMWInst::getOperationName(update.getOperation()));
  }

  Parts write_exchange(const AtomicCmpXchgInst &exchange) {
    const Value *expected = exchange.getCompareOperand();
    Parts result = write_atomic(spv::OpAtomicCompareExchange, exchange.getPointerOperand(),
                                expected->getType(), {exchange.getNewValOperand(), expected});
    result.push_back(result[0].test(spv::OpIEqual, parts_of(expected)[0]));
    return result;
  }

  Parts write_step(const GetElementPtrInst &step) {
    SmallMapVector<Value *, APInt, 4> scales;
    APInt offset(64, 0);
    if (step.getType()->isVectorTy() || !step.collectOffset(data, 64, scales, offset))
      return lack(step, "on a vector of pointers");
    Scalar address = parts_of(step.getPointerOperand())[0];
    Type *type = Type::getIntNTy(step.getContext(), address.kind == WORD ? 32 : 64);
    for (const auto &[index, scale] : scales) {
      bool grows = index->getType()->getIntegerBitWidth() < type->getIntegerBitWidth();
      Scalar count = convert(grows ? Instruction::SExt : Instruction::Trunc, index->getType(), type,
                             parts_of(index))[0];
      address = address + (scale.isOne() ? count : count * count.like(scale.getZExtValue()));
    }
    return {address + offset.getZExtValue()};
  }

  // ---- Vectors and structs

  // Extracts an element, or inserts one.
  Parts pick(const Instruction &instruction) {
    const Value *vector = instruction.getOperand(0);
    const Value *index = instruction.getOperand(instruction.getNumOperands() - 1);
    Parts all = parts_of(vector);
    size_t size = all.size() / element_count(vector->getType());
    bool inserts = isa<InsertElementInst>(instruction);
    Parts one =
        inserts ? parts_of(instruction.getOperand(1)) : Parts(ArrayRef(all).take_front(size));
    const auto *known = dyn_cast<ConstantInt>(index);
    for (size_t i = 0; i < all.size(); i++) {
      if (known && known->getValue() != i / size) continue;
      Scalar &to = inserts ? all[i] : one[i % size];
      Scalar from = inserts ? one[i % size] : all[i];
      if (known) {
        to = from;
      } else {
        Scalar number = parts_of(index)[0].as(WORD);
        to = number.test(spv::OpIEqual, number.like(i / size)).choose(from, to);
      }
    }
    return inserts ? all : one;
  }

  Parts shuffle(const ShuffleVectorInst &shuffle) {
    Parts both = parts_of(shuffle.getOperand(0));
    size_t size = both.size() / element_count(shuffle.getOperand(0)->getType());
    append_range(both, parts_of(shuffle.getOperand(1)));
    Parts result;
    for (int index : shuffle.getShuffleMask()) {
      append_range(result, ArrayRef(both).slice(size_t(std::max(index, 0)) * size, size));
    }
    return result;
  }

  Parts extract(const ExtractValueInst &extract) {
    Parts all = parts_of(extract.getAggregateOperand());
    size_t start = start_of_member(extract.getAggregateOperand()->getType(), extract.getIndices());
    return Parts(ArrayRef(all).slice(start, kinds_of(extract.getType()).size()));
  }

  Parts insert(const InsertValueInst &insert) {
    Parts all = parts_of(insert.getAggregateOperand());
    copy(parts_of(insert.getInsertedValueOperand()),
         all.begin() + start_of_member(insert.getType(), insert.getIndices()));
    return all;
  }

  // ---- The rest

  Parts compute_element(const Instruction &instruction, ArrayRef<ArrayRef<Scalar>> x) {
    Type *type = instruction.getOperand(0)->getType()->getScalarType();
    if (isa<BinaryOperator>(instruction))
      return calculate(instruction.getOpcode(), type, x[0], x[1]);
    if (isa<CastInst>(instruction))
      return convert(instruction.getOpcode(), type, instruction.getType()->getScalarType(), x[0]);
    if (const auto *test = dyn_cast<CmpInst>(&instruction))
      return {compare(test->getPredicate(), type, x[0], x[1])};
    if (isa<UnaryOperator>(instruction))
      return {code.exactly(code.compute(spv::OpFNegate, x[0][0].kind, x[0][0].id))};
    Parts result;
    for (size_t i = 0; isa<SelectInst>(instruction) && i < x[1].size(); i++) {
      result.push_back(x[0][0].choose(x[1][i], x[2][i]));
    }
    return result;
  }

  Parts compute_elements(const Instruction &instruction) {
    if (instruction.getNumOperands() == 0) return lack(instruction, instruction.getOpcodeName());
    auto operands = map_to_vector(instruction.operand_values(),
                                  [&](const Value *operand) { return parts_of(operand); });
    Parts result;
    for (size_t i = 0; i < element_count(instruction.getType()); i++) {
      SmallVector<ArrayRef<Scalar>> own;
      for (auto [parts, operand] : zip(operands, instruction.operand_values())) {
        own.push_back(element(parts, operand->getType(), i));
      }
      append_range(result, compute_element(instruction, own));
    }
    return result.size() == kinds_of(instruction.getType()).size()
               ? result
               : lack(instruction, instruction.getOpcodeName());
  }

  Parts compute(const Instruction &instruction) {
    Type *type = instruction.getType();
    if (type->isIntOrIntVectorTy() && type->getScalarSizeInBits() > MAX_INTEGER_BITS)
      return lack(instruction, "on " + Twine(type->getScalarSizeInBits()) + " bits");
    const Value *first = instruction.getNumOperands() ? instruction.getOperand(0) : nullptr;
    switch (instruction.getOpcode()) {
      case Instruction::PHI:
        return receive(instruction);
      case Instruction::Freeze:
        return parts_of(first);
      case Instruction::BitCast:
        return parts_from(fields_of(parts_of(first), first->getType()), type);
      case Instruction::Call:
        return write_call(cast<CallInst>(instruction));
      case Instruction::Load:
        return write_load(cast<LoadInst>(instruction));
      case Instruction::Store:
        return write_store(cast<StoreInst>(instruction));
      case Instruction::AtomicRMW:
        return write_update(cast<AtomicRMWInst>(instruction));
      case Instruction::AtomicCmpXchg:
        return write_exchange(cast<AtomicCmpXchgInst>(instruction));
      case Instruction::GetElementPtr:
        return write_step(cast<GetElementPtrInst>(instruction));
      case Instruction::ExtractElement:
      case Instruction::InsertElement:
        return pick(instruction);
      case Instruction::ShuffleVector:
        return shuffle(cast<ShuffleVectorInst>(instruction));
      case Instruction::ExtractValue:
        return extract(cast<ExtractValueInst>(instruction));
      case Instruction::InsertValue:
        return insert(cast<InsertValueInst>(instruction));
      default:
        return compute_elements(instruction);
    }
  }
};

} // namespace

Words write_spirv(Shader &shader) {
  return Writer(shader).write();
}
