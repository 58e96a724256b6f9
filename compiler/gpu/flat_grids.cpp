#include "compiler/gpu/flat_grids.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/calls.h"
#include "compiler/gpu/limits.h"

using namespace llvm;

// Barriers, shuffles and votes are convergent. A lane's number would give its warp away. The ids of
// work-items and groups in y and z all start from the block's.
unsigned count_flat_dims(const Kernel &kernel, const Function &entry, const Card &card) {
  if (kernel.required_group[0] || kernel.has_local_params() || declares_local_memory(entry))
    return 0;
  unsigned dims = 1;
  for (const Function *function : functions_called_by(entry)) {
    StringRef name = function->getName();
    if ((function->isIntrinsic() && function->isConvergent()) || name == card.lane) return 0;
    if (name == card.block_y || name == card.block_z) dims = 3;
  }
  return dims;
}

Instruction *end_spare_threads(Function &entry) {
  IRBuilder<> builder(BasicBlock::Create(entry.getContext(), "", &entry));
  Value *is_wanted =
      builder.CreateNot(create_call(builder, "__anydev_is_spare", builder.getInt1Ty()));
  return SplitBlockAndInsertIfThen(is_wanted, builder.CreateRetVoid(), false);
}
