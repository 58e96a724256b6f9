#include "compiler/printf.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/calls.h"
#include "compiler/messages.h"
#include "compiler/program.h"

using namespace llvm;

namespace {

// ---- Reading a format

// Such as "%-8.2v4hlf".
struct Conversion {
  StringRef whole;
  StringRef layout; // the flags, the width and the precision
  unsigned elements = 1;
  unsigned bits = 0; // as its length modifier says, if it has one
  char letter = '\0';
};

const struct {
  StringRef name;
  unsigned bits;
} lengths[] = {{"hh", 8}, {"hl", 32}, {"h", 16}, {"ll", 64}, {"l", 64}, {"z", 64}};

// Takes one off the front of a format, which starts with '%'. What is not valid has no letter.
Conversion take_conversion(StringRef &format) {
  Conversion conversion;
  StringRef rest = format.drop_front().ltrim("-+ #0").drop_while(isDigit);
  if (rest.consume_front(".")) rest = rest.drop_while(isDigit);
  conversion.layout = format.drop_front().drop_back(rest.size());
  bool is_valid = !rest.consume_front("v") || (!rest.consumeInteger(10, conversion.elements) &&
                                               is_contained({2, 3, 4, 8, 16}, conversion.elements));
  for (const auto &length : lengths) {
    if (!conversion.bits && rest.consume_front(length.name)) conversion.bits = length.bits;
  }
  StringRef letters = conversion.elements > 1 ? "diouxXfFeEgGaA" : "diouxXfFeEgGaAcsp";
  if (is_valid && !rest.empty() && letters.contains(rest.front())) conversion.letter = rest.front();
  rest = rest.substr(1);
  conversion.whole = format.drop_back(rest.size());
  format = rest;
  return conversion;
}

// ---- Writing C's calls

// Stands for one call of the program's, with one of the formats that it may have.
class Translation {
 public:
  Translation(CallInst &call, Instruction *place, size_t limit)
      : original(call), builder(place), most_values(limit), has_failed(builder.getFalse()) {}

  // Returns what the call does.
  Value *translate(StringRef format) {
    while (!format.empty()) {
      if (format.consume_front("%%")) {
        text += "%%";
      } else if (format.starts_with("%")) {
        add_conversion(take_conversion(format));
      } else {
        text += format.front();
        format = format.drop_front();
      }
    }
    flush();
    return builder.CreateSExt(has_failed, original.getType());
  }

 private:
  CallInst &original;
  IRBuilder<> builder;
  size_t most_values;
  Value *has_failed;
  unsigned arguments_taken = 1;
  std::string text; // of the next call of C's
  SmallVector<Value *> values;

  [[noreturn]] void refuse_conversion(const Conversion &conversion, const Twine &problem) {
    refuse_at(original, "printf's \"" + conversion.whole.rtrim() + "\" " + problem);
  }

  void flush() {
    Type *pointer = builder.getPtrTy(GENERIC_SPACE);
    FunctionCallee print = original.getModule()->getOrInsertFunction(
        "printf", FunctionType::get(builder.getInt32Ty(), pointer, true));
    Value *format = builder.CreateGlobalString(text, "format", GLOBAL_SPACE);
    values.insert(values.begin(), builder.CreateAddrSpaceCast(format, pointer));
    has_failed =
        builder.CreateOr(builder.CreateIsNeg(builder.CreateCall(print, values)), has_failed);
    text.clear();
    values.clear();
  }

  Value *take_argument(const Conversion &conversion) {
    unsigned elements = conversion.elements;
    if (arguments_taken == original.arg_size()) refuse_conversion(conversion, "has no argument");
    Value *argument = original.getArgOperand(arguments_taken++);
    auto *vector = dyn_cast<FixedVectorType>(argument->getType());
    if ((vector ? vector->getNumElements() : 1) == elements) return argument;
    if (elements == 1) refuse_conversion(conversion, "takes a scalar, not a vector");
    refuse_conversion(conversion, "takes a vector of " + Twine(elements));
  }

  Value *promote(const Conversion &conversion, Value *value) {
    Type *type = value->getType();
    if (StringRef("sp").contains(conversion.letter)) {
      if (!type->isPointerTy()) refuse_conversion(conversion, "takes a pointer");
      return builder.CreateAddrSpaceCast(value, builder.getPtrTy(GENERIC_SPACE));
    }
    if (StringRef("fega").contains(toLower(conversion.letter))) {
      if (!type->isFloatingPointTy())
        refuse_conversion(conversion, "takes a floating-point number");
      return builder.CreateFPCast(value, builder.getDoubleTy());
    }
    if (!type->isIntegerTy()) refuse_conversion(conversion, "takes an integer");
    // Programs print a size_t with "%d", and drivers let them. So any width of integer will do.
    unsigned bits = conversion.elements > 1 ? type->getIntegerBitWidth() : 32;
    if (conversion.bits && conversion.letter != 'c') bits = conversion.bits;
    bool is_signed = StringRef("di").contains(conversion.letter);
    value = builder.CreateIntCast(value, builder.getIntNTy(bits), is_signed);
    return builder.CreateIntCast(value, builder.getIntNTy(std::max(bits, 32U)), is_signed);
  }

  void add_conversion(const Conversion &conversion) {
    if (!conversion.letter) refuse_conversion(conversion, "is not a conversion of OpenCL C");
    Value *argument = take_argument(conversion);
    for (unsigned i = 0; i < conversion.elements; i++) {
      if (values.size() == most_values) flush();
      bool is_vector = conversion.elements > 1;
      Value *value =
          promote(conversion, is_vector ? builder.CreateExtractElement(argument, i) : argument);
      text.append(i ? ",%" : "%").append(conversion.layout);
      text.append(value->getType()->isIntegerTy(64) ? "ll" : "").push_back(conversion.letter);
      values.push_back(value);
    }
  }
};

// ---- Finding the format

// Lets a format be named by a variable, in the function or at program scope.
void resolve_variables(Function &function) {
  SmallVector<AllocaInst *> variables;
  for (Instruction &instruction : function.getEntryBlock()) {
    auto *variable = dyn_cast<AllocaInst>(&instruction);
    if (variable && isAllocaPromotable(variable)) variables.push_back(variable);
  }
  DominatorTree tree(function);
  PromoteMemToReg(variables, tree);
  for (Instruction &instruction : instructions(function)) {
    if (!instruction.getType()->isPointerTy()) continue;
    Constant *known = ConstantFoldInstruction(&instruction, function.getDataLayout());
    if (known) instruction.replaceAllUsesWith(known);
  }
}

// It may be chosen among several, as by `last ? "%d\n" : "%d "`.
SetVector<Value *> possible_formats(CallInst &call) {
  SetVector<Value *> found;
  found.insert(call.getArgOperand(0));
  for (size_t i = 0; i < found.size(); i++) {
    if (auto *choice = dyn_cast<SelectInst>(found[i])) {
      found.insert_range(drop_begin(choice->operands()));
    } else if (auto *merge = dyn_cast<PHINode>(found[i])) {
      found.insert_range(merge->incoming_values());
    }
  }
  found.remove_if(IsaPred<SelectInst, PHINode, UndefValue>);
  return found;
}

// Writes the code before `place`, and returns the call's result.
Value *translate(CallInst &call, ArrayRef<Value *> formats, Instruction *place,
                 size_t most_values) {
  StringRef text;
  if (formats.empty() || !getConstantStringInfo(formats.front(), text)) {
    refuse_at(call, "printf's format must be a string that is known where it is called");
  }
  if (formats.size() == 1) return Translation(call, place, most_values).translate(text);
  Value *is_first = IRBuilder<>(place).CreateICmpEQ(call.getArgOperand(0), formats.front());
  Instruction *first;
  Instruction *others;
  SplitBlockAndInsertIfThenElse(is_first, place, &first, &others);
  PHINode *result = IRBuilder<>(place).CreatePHI(call.getType(), 2);
  for (auto [end, part] :
       {std::pair(first, formats.take_front()), {others, formats.drop_front()}}) {
    Value *value = translate(call, part, end, most_values);
    result->addIncoming(value, end->getParent());
  }
  return result;
}

} // namespace

void lower_printf(Module &module, size_t most_values) {
  Function *opencl_printf = module.getFunction("printf");
  if (!opencl_printf || !opencl_printf->isDeclaration()) return;
  SmallVector<CallInst *> calls = calls_to(module, "printf");
  opencl_printf->setName("");
  SmallPtrSet<Function *, 8> resolved;
  for (CallInst *call : reverse(calls)) {
    if (resolved.insert(call->getFunction()).second) resolve_variables(*call->getFunction());
    SetVector<Value *> formats = possible_formats(*call);
    call->replaceAllUsesWith(translate(*call, formats.getArrayRef(), call, most_values));
    call->eraseFromParent();
  }
  opencl_printf->eraseFromParent();
}
