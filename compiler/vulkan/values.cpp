#include "compiler/vulkan/values.h"

#include "compiler/vulkan/shader.h"

using namespace llvm;

namespace {

unsigned width_of(Kind kind) {
  return kind == LONG || kind == DOUBLE ? 64 : 32;
}

Kind integer_for(unsigned width) {
  return width <= 32 ? WORD : LONG;
}

// How many bits of memory each of a scalar's parts stands for.
SmallVector<unsigned, 2> widths_of(Type *scalar) {
  unsigned bits = scalar->isPointerTy() ? 64 : scalar->getScalarSizeInBits();
  if (bits <= 64) return {bits};
  return {64, std::min(bits - 64, 64U)};
}

Kind kind_of(Type *scalar) {
  if (scalar->isIntegerTy(1)) return TRUTH;
  if (scalar->isFloatTy()) return SINGLE;
  if (scalar->isDoubleTy()) return DOUBLE;
  if (!scalar->isPointerTy()) return integer_for(scalar->getScalarSizeInBits());
  return scalar->getPointerAddressSpace() >= LOCAL_SPACE ? WORD : LONG;
}

} // namespace

SmallVector<Kind> kinds_of(Type *type) {
  SmallVector<Kind> kinds;
  if (type->isVoidTy()) return kinds;
  if (type->subtypes().empty() && !type->isStructTy())
    return SmallVector<Kind>(widths_of(type).size(), kind_of(type));
  auto *vector = dyn_cast<FixedVectorType>(type);
  uint64_t repeats = vector              ? vector->getNumElements()
                     : type->isArrayTy() ? type->getArrayNumElements()
                                         : 1;
  while (repeats--) {
    for (Type *member : type->subtypes()) {
      append_range(kinds, kinds_of(member));
    }
  }
  return kinds;
}

Scalar cut_to(Scalar integer, unsigned width) {
  return width < width_of(integer.kind) ? integer & maskTrailingOnes<uint64_t>(width) : integer;
}

Scalar with_sign(Scalar integer, unsigned width) {
  unsigned spare = width_of(integer.kind) - width;
  return spare ? (integer << spare)
                     .apply(spv::OpShiftRightArithmetic, integer.code->constant(WORD, spare))
               : integer;
}

Fields fields_of(ArrayRef<Scalar> parts, Type *type) {
  SmallVector<unsigned, 2> widths = widths_of(type->getScalarType());
  Fields fields;
  for (auto [i, part] : enumerate(parts)) {
    Scalar bits =
        part.kind == TRUTH ? part.as(WORD) : part.bits_as(integer_for(width_of(part.kind)));
    unsigned width = widths[i % widths.size()];
    fields.push_back({width > 32 ? bits.as(LONG) : bits, width});
  }
  return fields;
}

Scalar slice_of(ArrayRef<Field> fields, unsigned start, unsigned width) {
  std::optional<Scalar> result;
  unsigned end = 0;
  for (const Field &field : fields) {
    unsigned first = std::exchange(end, end + field.width);
    if (end <= start || first >= start + width) continue;
    Scalar bits = (field.bits >> (start > first ? start - first : 0)).as(integer_for(width));
    bits = bits << (first > start ? first - start : 0);
    if (end > start + width) bits = cut_to(bits, width);
    result = result ? *result | bits : bits;
  }
  return result.value_or(fields.front().bits.code->constant(integer_for(width), 0));
}

Parts parts_from(ArrayRef<Field> fields, Type *type) {
  SmallVector<unsigned, 2> widths = widths_of(type->getScalarType());
  Parts parts;
  unsigned start = 0;
  for (Kind kind : kinds_of(type)) {
    unsigned width = widths[parts.size() % widths.size()];
    Scalar bits = slice_of(fields, std::exchange(start, start + width), width);
    parts.push_back(kind >= SINGLE ? bits.bits_as(kind) : bits.as(kind));
  }
  return parts;
}
