#include "compiler/vulkan/memory.h"

#include "formats/vulkan_block.h"

using namespace llvm;

namespace {

enum : uint32_t { BLOCK_SLOT = VULKAN_PUSHED_WORDS - 2 };

// The most bytes that one instruction can move: 1, 2, or up to four words of global memory.
unsigned unit_at(Memory::Place place, uint64_t left) {
  uint64_t unit = std::min({place.alignment.value(), bit_floor(left), uint64_t(4)});
  return unsigned(unit == 4 && place.space == GLOBAL_SPACE ? std::min(left / 4 * 4, uint64_t(16))
                                                           : unit);
}

// Calls `visit` with each member and its offset.
void for_each_member(Type *type, const DataLayout &data,
                     function_ref<void(Type *, uint64_t)> visit) {
  if (auto *record = dyn_cast<StructType>(type)) {
    for (auto [member, offset] :
         zip(record->elements(), data.getStructLayout(record)->getMemberOffsets())) {
      visit(member, offset);
    }
    return;
  }
  for (uint64_t i = 0; i < type->getArrayNumElements(); i++) {
    visit(type->getArrayElementType(), i * data.getTypeAllocSize(type->getArrayElementType()));
  }
}

// Of a byte within its word.
Scalar first_bit(Memory::Place place) {
  return ((place.address + place.offset) & 3) << 3;
}

} // namespace

// ---- The block

Scalar Memory::pushed_word(uint32_t slot) {
  Id pointer = code.compute(spv::OpAccessChain,
                            code.pointer_type(spv::StorageClassPushConstant, code.type(WORD)),
                            {code.pushed_words(VULKAN_PUSHED_WORDS), code.word(slot)});
  return code.compute(spv::OpLoad, WORD, pointer);
}

Scalar Memory::block_address() {
  shader.needs_block = true;
  return slice_of({{pushed_word(BLOCK_SLOT), 32}, {pushed_word(BLOCK_SLOT + 1), 32}}, 0, 64);
}

// The first words that the code asks for are pushed.
Scalar Memory::block_word(uint32_t index) {
  auto slot = uint32_t(find(shader.pushed, index) - shader.pushed.begin());
  if (slot == shader.pushed.size() && slot < BLOCK_SLOT) shader.pushed.push_back(index);
  if (slot < BLOCK_SLOT) return pushed_word(slot);
  Id pointer = global_pointer({GLOBAL_SPACE, block_address(), Align(4), false, 4 * uint64_t(index)},
                              code.type(WORD));
  return code.compute(spv::OpLoad, WORD, {pointer, spv::MemoryAccessAlignedMask, 4});
}

// Mesa 26's llvmpipe loads from an address that all work-items share even if a branch has left none
// of them there. So it is not let see that they share it.
Scalar Memory::varying_zero() {
  Scalar zero = block_word(offsetof(grid_geometry, dims) / 4) >> 2;
  return code.setting(VULKAN_loads_unasked).as(TRUTH).choose(zero & code.thread(), zero.like(0));
}

// ---- Pointers

Id Memory::word_at(Place place) {
  bool is_local = place.space == LOCAL_SPACE;
  spv::StorageClass storage = is_local ? spv::StorageClassWorkgroup : spv::StorageClassPrivate;
  Id &words = is_local ? local_words : private_words;
  if (!words) {
    Id count = is_local ? code.setting(VULKAN_local_words).id
                        : code.word(uint32_t(shader.private_bytes / 4 + 1));
    words = code.variable(storage, code.declare_type(spv::OpTypeArray, {code.type(WORD), count}));
  }
  // In this form a driver can see that the words of a vector are neighbours.
  Scalar index = place.alignment >= 4 && place.offset % 4 == 0
                     ? (place.address >> 2) + place.offset / 4
                     : (place.address + place.offset) >> 2;
  index = index - index.like(VULKAN_LOCAL_START / 4);
  return code.compute(spv::OpAccessChain, code.pointer_type(storage, code.type(WORD)),
                      {words, index.id});
}

Id Memory::global_pointer(Place place, Id pointee) {
  return code.compute(spv::OpConvertUToPtr,
                      code.pointer_type(spv::StorageClassPhysicalStorageBuffer, pointee),
                      (place.address + place.offset).id);
}

Id Memory::narrow_type(unsigned bytes) {
  code.require(bytes == 1 ? spv::CapabilityStorageBuffer8BitAccess
                          : spv::CapabilityStorageBuffer16BitAccess);
  return code.declare_type(spv::OpTypeInt, {8 * bytes, 0});
}

// Barriers and fences order only accesses that say that they are shared.
Words Memory::access_operands(Id first, Place place, bool writes) {
  if (place.space == PRIVATE_SPACE) return {first};
  Words operands{first, spv::MemoryAccessNonPrivatePointerMask};
  if (place.space == GLOBAL_SPACE) {
    operands[1] |= spv::MemoryAccessAlignedMask;
    operands.push_back(uint32_t(std::min(place.alignment.value(), uint64_t(16))));
  }
  if (place.is_volatile) {
    operands[1] |=
        spv::MemoryAccessVolatileMask | (writes ? spv::MemoryAccessMakePointerAvailableMask
                                                : spv::MemoryAccessMakePointerVisibleMask);
    operands.push_back(
        code.word(place.space == GLOBAL_SPACE ? spv::ScopeQueueFamily : spv::ScopeWorkgroup));
  }
  return operands;
}

// ---- Loads

void Memory::read_unit(Place place, unsigned bytes, Fields &fields) {
  if (place.space == IN_BLOCK) {
    Scalar word = block_word(uint32_t(place.offset / 4)) >> unsigned(place.offset % 4 * 8);
    return fields.push_back({cut_to(word, 8 * bytes), 8 * bytes});
  }
  if (place.space != GLOBAL_SPACE) {
    Scalar word = code.compute(spv::OpLoad, WORD, access_operands(word_at(place), place, false));
    return fields.push_back(
        {bytes < 4 ? cut_to(word >> first_bit(place), 8 * bytes) : word, 8 * bytes});
  }
  Id type = bytes < 4 ? narrow_type(bytes) : code.type(WORD, bytes / 4);
  Id value =
      code.compute(spv::OpLoad, type, access_operands(global_pointer(place, type), place, false));
  if (bytes < 4) return fields.push_back({code.compute(spv::OpUConvert, WORD, value), 8 * bytes});
  for (unsigned i = 0; i < bytes / 4; i++) {
    fields.push_back({bytes == 4 ? Scalar{&code, value, WORD} : code.part(value, WORD, i), 32});
  }
}

Parts Memory::load(Place place, Type *type) {
  if (type->isAggregateType()) {
    Parts parts;
    for_each_member(type, data, [&](Type *member, uint64_t offset) {
      append_range(parts, load(place.after(offset), member));
    });
    return parts;
  }
  Fields fields;
  for (uint64_t done = 0, size = data.getTypeStoreSize(type); done < size;) {
    unsigned bytes = unit_at(place.after(done), size - done);
    read_unit(place.after(done), bytes, fields);
    done += bytes;
  }
  Parts parts = parts_from(fields, type);
  if (place.space == IN_BLOCK && type->isPointerTy())
    parts[0] = parts[0] + varying_zero().as(parts[0].kind);
  return parts;
}

// ---- Stores

void Memory::write_unit(Place place, unsigned bytes, ArrayRef<Field> fields, unsigned start) {
  Scalar first = slice_of(fields, start, 8 * std::min(bytes, 4U));
  auto write = [&](Id pointer, Id value) {
    Words operands = access_operands(value, place, true);
    operands.insert(operands.begin(), pointer);
    code.add(spv::OpStore, operands);
  };
  if (place.space == GLOBAL_SPACE) {
    Id type = bytes < 4 ? narrow_type(bytes) : code.type(WORD, bytes / 4);
    Words words{first.id};
    while (words.size() < bytes / 4) {
      words.push_back(slice_of(fields, start + 32 * unsigned(words.size()), 32).id);
    }
    spv::Op op = bytes < 4 ? spv::OpUConvert : spv::OpCompositeConstruct;
    return write(global_pointer(place, type),
                 bytes == 4 ? first.id : code.compute(op, type, words));
  }
  if (bytes == 4) return write(word_at(place), first.id);
  Scalar others = (first.like(maskTrailingOnes<uint32_t>(8 * bytes)) << first_bit(place)) ^
                  first.like(UINT32_MAX);
  Scalar own = first << first_bit(place);
  if (place.space == PRIVATE_SPACE) {
    Id pointer = word_at(place);
    return write(pointer, ((code.compute(spv::OpLoad, WORD, pointer) & others) | own).id);
  }
  // The rest of the word may be another work-item's.
  update(spv::OpAtomicAnd, place, WORD, others);
  update(spv::OpAtomicOr, place, WORD, own);
}

void Memory::store(Place place, Type *type, ArrayRef<Scalar> value) {
  if (type->isAggregateType()) {
    return for_each_member(type, data, [&](Type *member, uint64_t offset) {
      size_t count = kinds_of(member).size();
      store(place.after(offset), member, value.take_front(count));
      value = value.drop_front(count);
    });
  }
  Fields fields = fields_of(value, type);
  for (uint64_t done = 0, size = data.getTypeStoreSize(type); done < size;) {
    unsigned bytes = unit_at(place.after(done), size - done);
    write_unit(place.after(done), bytes, fields, unsigned(8 * done));
    done += bytes;
  }
}

Scalar Memory::update(spv::Op op, Place place, Kind kind, ArrayRef<Scalar> operands) {
  bool is_global = place.space == GLOBAL_SPACE;
  if (place.space == PRIVATE_SPACE) shader.lack("atomic operations on private memory");
  if (kind == LONG && !is_global) shader.lack("64-bit atomic operations on local memory");
  if (kind == LONG) code.require(spv::CapabilityInt64Atomics);
  Words all{is_global ? global_pointer(place, code.type(kind)) : word_at(place),
            code.word(is_global ? spv::ScopeQueueFamily : spv::ScopeWorkgroup), code.word(0)};
  if (op == spv::OpAtomicCompareExchange) all.push_back(code.word(0));
  for (Scalar operand : operands) {
    all.push_back(operand.id);
  }
  return code.compute(op, kind, all);
}
