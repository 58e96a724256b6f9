#include "compiler/elementwise.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

using namespace llvm;

// A name is _Z, the length of the function's own name, that name, and the parameters. Among those,
// Dv4_f is a float4, Dh is a half, and S_ repeats the first vector.
std::string scalar_overload_of(StringRef name) {
  size_t length = 0;
  if (!name.consume_front("_Z") || name.consumeInteger(10, length)) return "";
  std::string own = name.take_front(length).str();
  if (StringRef(own).starts_with("convert_")) erase_if(own, isDigit);
  std::string result = "_Z" + std::to_string(own.size()) + own;
  StringRef first_element;
  for (StringRef rest = name.substr(length); !rest.empty();) {
    if (rest.consume_front("Dv")) {
      rest = rest.split('_').second;
      if (first_element.empty()) first_element = rest.take_front(rest.starts_with("D") ? 2 : 1);
    } else if (rest.consume_front("S_")) {
      result += first_element;
    } else {
      result += rest.front();
      rest = rest.drop_front();
    }
  }
  return result;
}

void define_elementwise(Function &function, StringRef scalar_name) {
  IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
  auto *type = cast<FixedVectorType>(function.getReturnType());
  Type *element = type->getElementType();
  Type *pointee = scalar_name.ends_with("i") ? builder.getInt32Ty() : element;
  auto params = map_to_vector(function.getFunctionType()->params(),
                              [](Type *param) { return param->getScalarType(); });
  FunctionCallee scalar = function.getParent()->getOrInsertFunction(
      scalar_name, FunctionType::get(element, params, /*isVarArg=*/false));
  Value *result = PoisonValue::get(type);
  for (unsigned i = 0; i < type->getNumElements(); i++) {
    auto arguments = map_to_vector(function.args(), [&](Argument &whole) -> Value * {
      if (whole.getType()->isVectorTy()) return builder.CreateExtractElement(&whole, i);
      if (whole.getType()->isPointerTy()) return builder.CreateConstGEP1_32(pointee, &whole, i);
      return &whole;
    });
    result = builder.CreateInsertElement(result, builder.CreateCall(scalar, arguments), i);
  }
  builder.CreateRet(result);
}
