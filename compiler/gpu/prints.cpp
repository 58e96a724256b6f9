#include "compiler/gpu/prints.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/calls.h"
#include "compiler/printf.h"
#include "compiler/program.h"

using namespace llvm;

namespace {

Value *as_long(IRBuilder<> &builder, Value *value) {
  if (value->getType()->isIntegerTy()) return builder.CreateZExt(value, builder.getInt64Ty());
  return builder.CreateBitOrPointerCast(value, builder.getInt64Ty());
}

void record_print(CallInst &print) {
  IRBuilder<> builder(&print);
  unsigned count = print.arg_size() + 1;
  Value *words = create_call(builder, TAKE_PRINT_WORDS, builder.getPtrTy(GLOBAL_SPACE),
                             builder.getInt32(count));
  Value *has_room = builder.CreateIsNotNull(words);
  print.replaceAllUsesWith(builder.CreateSExt(builder.CreateNot(has_room), print.getType()));
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(has_room, &print, false));
  builder.CreateStore(builder.getInt64(count), words);
  for (auto [i, value] : enumerate(print.args())) {
    builder.CreateStore(as_long(builder, value),
                        builder.CreateConstGEP1_64(builder.getInt64Ty(), words, i + 1));
  }
  print.eraseFromParent();
}

} // namespace

void record_prints(Module &module) {
  lower_printf(module);
  for (CallInst *print : calls_to(module, "printf")) {
    record_print(*print);
  }
}
