// A shader's memory, in SPIR-V.
#pragma once

#include <llvm/IR/Instructions.h>

#include "compiler/vulkan/shader.h"
#include "compiler/vulkan/values.h"

class Memory {
 public:
  struct Place {
    unsigned space; // or IN_BLOCK
    Scalar address; // in the block there is only the offset
    llvm::Align alignment;
    bool is_volatile;
    uint64_t offset = 0;

    Place after(uint64_t bytes) const {
      return {space, address, commonAlignment(alignment, bytes), is_volatile, offset + bytes};
    }
  };
  static constexpr unsigned IN_BLOCK = ~0U;

  Memory(Spirv &given, Shader &own)
      : code(given), shader(own), data(own.program.module->getDataLayout()) {}

  Parts load(Place place, llvm::Type *type);
  void store(Place place, llvm::Type *type, llvm::ArrayRef<Scalar> value);

  // On a word or a long. The operands are those that follow the semantics.
  Scalar update(spv::Op op, Place place, Kind kind, llvm::ArrayRef<Scalar> operands);

  Scalar block_address();

 private:
  Spirv &code;
  Shader &shader;
  const llvm::DataLayout &data;
  Id local_words = 0, private_words = 0;

  Scalar pushed_word(uint32_t slot);
  Scalar block_word(uint32_t index);
  Scalar varying_zero();
  Id word_at(Place place);
  Id global_pointer(Place place, Id pointee);
  Id narrow_type(unsigned bytes);
  Words access_operands(Id first, Place place, bool writes);
  void read_unit(Place place, unsigned bytes, Fields &fields);
  void write_unit(Place place, unsigned bytes, llvm::ArrayRef<Field> fields, unsigned start);
};
