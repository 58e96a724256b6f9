#include "compiler/cuda/flat_grids.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "compiler/calls.h"
#include "compiler/cuda/limits.h"
#include "formats/grid_geometry.h"

using namespace llvm;

namespace {

// Barriers, shuffles and votes are convergent. A lane's number would give its warp away.
bool meets_other_threads(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return call && (call->getCalledFunction()->isConvergent() ||
                  call->getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_laneid);
}

bool has_local_memory(const Kernel &kernel, const Function &entry) {
  return declares_local_memory(entry) || kernel.has_local_params();
}

// The ids of work-items and groups in y and z all start from the block's.
bool asks_beyond_x(const Instruction &instruction) {
  return is_call_to(instruction, "llvm.nvvm.read.ptx.sreg.ctaid.y") ||
         is_call_to(instruction, "llvm.nvvm.read.ptx.sreg.ctaid.z");
}

void end_spare_threads(Function &entry) {
  BasicBlock &start = entry.getEntryBlock();
  BasicBlock *body = start.splitBasicBlock(start.getFirstNonPHIOrDbgOrAlloca());
  BasicBlock *end = BasicBlock::Create(entry.getContext(), "", &entry);
  IRBuilder<>(end).CreateRetVoid();
  start.getTerminator()->eraseFromParent();

  IRBuilder<> builder(&start);
  Value *block = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {});
  Value *size = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_ntid_x, {});
  Value *thread = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  Value *index = builder.CreateAdd(builder.CreateMul(block, size), thread);
  Value *field = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), std::prev(entry.arg_end()),
                                                    offsetof(grid_geometry, last_thread));
  Value *last = builder.CreateLoad(builder.getInt32Ty(), field);
  builder.CreateCondBr(builder.CreateICmpULE(index, last), body, end);
}

} // namespace

std::vector<unsigned> allow_flat_grids(const Program &program, ArrayRef<Function *> entries) {
  SetVector<Function *> meeting = functions_that_reach(*program.module, meets_other_threads);
  std::vector<unsigned> flat_dims;
  for (auto [kernel, entry] : zip(program.kernels, entries)) {
    if (kernel.required_group[0] || meeting.contains(entry) || has_local_memory(kernel, *entry)) {
      flat_dims.push_back(0);
      continue;
    }
    flat_dims.push_back(any_of(instructions(*entry), asks_beyond_x) ? 3 : 1);
    end_spare_threads(*entry);
  }
  return flat_dims;
}
