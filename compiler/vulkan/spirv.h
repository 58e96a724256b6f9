// Writing a SPIR-V module, with no thought of LLVM.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <map>
#include <set>
#include <spirv/unified1/spirv.hpp>
#include <vector>

using Id = uint32_t;
using Words = std::vector<uint32_t>;

// The only types that values have. Narrower ones would each need a feature of the device.
enum Kind { TRUTH, WORD, LONG, SINGLE, DOUBLE };

class Spirv;

// The operators are for integers, without a sign. The first three are also for truth values.
struct Scalar {
  Spirv *code;
  Id id;
  Kind kind;

  Scalar like(uint64_t value) const; // a constant of the same kind
  Scalar as(Kind other) const;       // an integer or a truth value, widened with zeros or cut
  Scalar bits_as(Kind other) const;
  Scalar apply(spv::Op op, Scalar right) const;
  Scalar test(spv::Op op, Scalar right) const;
  Scalar choose(Scalar when_true, Scalar when_false) const;

  Scalar operator&(Scalar right) const;
  Scalar operator|(Scalar right) const;
  Scalar operator^(Scalar right) const;
  Scalar operator!() const;
  Scalar operator+(Scalar right) const;
  Scalar operator-(Scalar right) const;
  Scalar operator*(Scalar right) const;
  Scalar operator<<(Scalar right) const;
  Scalar operator>>(Scalar right) const;
  Scalar operator&(uint64_t right) const;
  Scalar operator+(uint64_t right) const;
  Scalar operator<<(unsigned right) const;
  Scalar operator>>(unsigned right) const;
};

class Spirv {
 public:
  Id new_id() {
    return next_id++;
  }
  void require(spv::Capability capability) {
    capabilities.insert(capability);
  }
  void decorate(Id id, llvm::ArrayRef<uint32_t> decoration);

  // ---- Types and constants, of which there is one each

  Id declare_type(spv::Op op, llvm::ArrayRef<uint32_t> operands);
  Id type(Kind kind, unsigned count = 1);
  Id pointer_type(spv::StorageClass storage, Id pointee);
  Scalar constant(Kind kind, uint64_t bits);
  Id word(uint32_t value) {
    return constant(WORD, value).id;
  }
  Scalar setting(uint32_t number); // a specialisation constant
  Scalar thread();                 // its number in its group

  // A variable of a function goes in the current one.
  Id variable(spv::StorageClass storage, Id pointee);
  Id input(spv::BuiltIn which, Id pointee);
  Id pushed_words(uint32_t count);

  // ---- Code

  void begin_function(Id function, llvm::MutableArrayRef<Scalar> parameters); // fills in their ids
  void end_function();
  void add(spv::Op op, llvm::ArrayRef<uint32_t> operands);
  Id compute(spv::Op op, Id result_type, llvm::ArrayRef<uint32_t> operands);
  Scalar compute(spv::Op op, Kind kind, llvm::ArrayRef<uint32_t> operands);
  Id extended(GLSLstd450 function, Id result_type, llvm::ArrayRef<uint32_t> operands);
  Scalar exactly(Scalar result); // the driver must not rearrange it
  Scalar part(Id vector, Kind kind, unsigned index);

  Words finish(Id entry);

 private:
  static constexpr Id GLSL = 1;
  Id next_id = GLSL + 1;
  std::set<spv::Capability> capabilities;
  std::map<Words, Id> known;
  Words interface, decorations, declarations, functions;
  Words variables, body; // of the current function

  Id declare(spv::Op op, Id result_type, llvm::ArrayRef<uint32_t> operands);
};
