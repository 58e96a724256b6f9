#include "compiler/vulkan/variables.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/vulkan/entry.h"
#include "formats/vulkan_block.h"

using namespace llvm;

namespace {

enum { MAX_PRIVATE_BYTES = 256 << 10 }; // drivers state no limit, and fail in their own ways

// ---- Constants

class Placer {
 public:
  Placer(Shader &given, Constants &pool)
      : shader(given), constants(pool), data(given.program.module->getDataLayout()) {}

  uint64_t offset_of(GlobalVariable &variable) {
    if (auto known = offsets.find(&variable); known != offsets.end()) return known->second;
    Align alignment = data.getPreferredAlign(&variable);
    size_t before = constants.bytes.size();
    uint64_t offset = offsets[&variable] = alignTo(before, alignment);
    uint64_t size = std::max<uint64_t>(data.getTypeAllocSize(variable.getValueType()), 1);
    size_t relocation_count = constants.relocations.size();
    constants.bytes.resize(offset + size);
    write(*variable.getInitializer(), offset);
    if (constants.relocations.size() != relocation_count || !variable.isConstant()) return offset;
    // Each kernel has a copy of the tables that it reads.
    uint64_t first = constants.tables.try_emplace(StringRef(constants.bytes).substr(offset), offset)
                         .first->second;
    if (first == offset || !isAligned(alignment, first)) return offset;
    constants.bytes.resize(before);
    return offsets[&variable] = first;
  }

 private:
  Shader &shader;
  Constants &constants;
  const DataLayout &data;
  DenseMap<const GlobalVariable *, uint64_t> offsets;

  void write_bits(const APInt &bits, uint64_t at) {
    StoreIntToMemory(bits, reinterpret_cast<uint8_t *>(&constants.bytes[at]),
                     unsigned(divideCeil(bits.getBitWidth(), 8)));
  }

  void write_address(Constant &address, uint64_t at) {
    GlobalValue *target;
    APInt offset;
    Constant *plain = &address;
    while (isa<AddrSpaceCastOperator, PtrToIntOperator>(plain)) {
      plain = cast<Constant>(plain->getOperand(0));
    }
    if (plain->isNullValue()) return;
    if (!IsConstantOffsetFromGlobal(plain, target, offset, data) || !isa<GlobalVariable>(target))
      return shader.lack("such an initial value");
    constants.relocations.push_back(uint32_t(at));
    write_bits(offset + offset_of(*cast<GlobalVariable>(target)), at);
  }

  void write(Constant &value, uint64_t at) {
    if (value.isNullValue() || isa<UndefValue>(value)) return;
    if (const auto *array = dyn_cast<ConstantDataSequential>(&value)) {
      copy(array->getRawDataValues(), &constants.bytes[at]);
    } else if (value.getType()->isAggregateType() || value.getType()->isVectorTy()) {
      auto *record = dyn_cast<StructType>(value.getType());
      for (unsigned i = 0; Constant *part = value.getAggregateElement(i); i++) {
        write(*part, at + (record ? data.getStructLayout(record)->getElementOffset(i)
                                  : i * data.getTypeAllocSize(part->getType())));
      }
    } else if (const auto *number = dyn_cast<ConstantInt>(&value)) {
      write_bits(number->getValue(), at);
    } else if (const auto *real = dyn_cast<ConstantFP>(&value)) {
      write_bits(real->getValue().bitcastToAPInt(), at);
    } else if (Operator::getOpcode(&value) == Instruction::IntToPtr) {
      write(*cast<Constant>(value.getOperand(0)), at);
    } else {
      write_address(value, at);
    }
  }
};

void place_constant(GlobalVariable &variable, Placer &placer) {
  convertUsersOfConstantsToInstructions({&variable});
  DenseMap<Function *, Value *> addresses;
  for (Use &use : make_early_inc_range(variable.uses())) {
    auto *user = dyn_cast<Instruction>(use.getUser());
    if (!user) continue;
    Value *&address = addresses[user->getFunction()];
    if (!address) {
      IRBuilder<> builder(&user->getFunction()->getEntryBlock().front());
      Value *start = load_from_block(builder, builder.getPtrTy(GLOBAL_SPACE),
                                     offsetof(vulkan_block, constants));
      address = builder.CreateConstGEP1_64(builder.getInt8Ty(), start, placer.offset_of(variable));
      address = builder.CreateAddrSpaceCast(address, variable.getType());
    }
    use.set(address);
  }
}

// ---- Local and private memory

Constant *reserve(uint64_t &used, uint64_t size, Align alignment, PointerType *type) {
  uint64_t address = alignTo(VULKAN_LOCAL_START + used, alignment);
  used = SaturatingAdd(address - VULKAN_LOCAL_START, size);
  return ConstantExpr::getIntToPtr(ConstantInt::get(Type::getInt64Ty(type->getContext()), address),
                                   type);
}

// No function calls itself, so its variables can have fixed places.
void place_private_variables(Shader &shader, Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (instruction.isLifetimeStartOrEnd()) instruction.eraseFromParent();
  }
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *variable = dyn_cast<AllocaInst>(&instruction);
    if (!variable) continue;
    std::optional<TypeSize> size = variable->getAllocationSize(function.getDataLayout());
    if (!size) shader.lack("an array of variable length");
    Constant *address = reserve(shader.private_bytes, size ? size->getFixedValue() : 0,
                                std::max(variable->getAlign(), Align(4)),
                                PointerType::get(function.getContext(), PRIVATE_SPACE));
    variable->replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(address, variable->getType()));
    variable->eraseFromParent();
  }
}

} // namespace

void place_variables(Shader &shader, Constants &constants) {
  Module &module = *shader.program.module;
  const DataLayout &data = module.getDataLayout();
  Placer placer(shader, constants);
  for (GlobalVariable &variable : module.globals()) {
    if (variable.getAddressSpace() != LOCAL_SPACE) {
      place_constant(variable, placer);
      continue;
    }
    variable.replaceAllUsesWith(reserve(shader.local_bytes,
                                        data.getTypeAllocSize(variable.getValueType()),
                                        data.getPreferredAlign(&variable), variable.getType()));
  }
  for (Function &function : module) {
    place_private_variables(shader, function);
  }
  if (shader.private_bytes > MAX_PRIVATE_BYTES) shader.lack("over 256 KiB of private memory");
}
