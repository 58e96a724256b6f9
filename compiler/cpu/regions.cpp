#include "compiler/cpu/regions.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/cpu/barriers.h"
#include "compiler/cpu/convergence.h"
#include "compiler/cpu/survivors.h"

using namespace llvm;

namespace {

class Splitter {
 public:
  Splitter(Function &function, Layout &layout, bool may_part)
      : body(function), builder(function.getContext()) {
    if (may_part) regions.waits = layout.reserve((MAX_GROUP_SIZE + MAX_LANES) * 4, Align(4));
    starts.push_back(&body.getEntryBlock());
    for (BasicBlock *block : Convergence(body, Convergence::WHOLE_GROUP).order) {
      if (has_barrier(block)) starts.push_back(block->getSingleSuccessor());
    }
    regions.shared_bytes = 4;
    survivors = house_survivors(body, ArrayRef(starts).drop_front(), layout, regions.shared_bytes);
  }

  Regions split() {
    for (unsigned i = 0; i < starts.size(); i++) {
      regions.list.push_back(extract(i));
    }
    return regions;
  }

 private:
  Function &body;
  IRBuilder<> builder;
  SmallVector<BasicBlock *> starts; // of the regions, in the order of the analysis
  std::vector<Survivor> survivors;
  Regions regions;

  Value *address_of_next(Function &function) {
    if (!regions.waits) return function.getArg(SHARED_AFTER);
    Value *waits = builder.CreatePtrAdd(function.getArg(SCRATCH), builder.getInt64(*regions.waits));
    return builder.CreateGEP(builder.getInt32Ty(), waits, function.getArg(ITEM));
  }

  void return_unless_awaited(Function &function, unsigned number) {
    LoadInst *awaited = builder.CreateLoad(builder.getInt32Ty(), address_of_next(function));
    hint_stride(*awaited, 0);
    BasicBlock *awake = BasicBlock::Create(body.getContext(), "awake", &function);
    BasicBlock *asleep = BasicBlock::Create(body.getContext(), "asleep", &function);
    builder.CreateCondBr(builder.CreateICmpEQ(awaited, builder.getInt32(number)), awake, asleep);
    ReturnInst::Create(body.getContext(), asleep);
    builder.SetInsertPoint(awake);
  }

  void enter(Function &function, unsigned number, ValueToValueMapTy &copies) {
    builder.SetInsertPoint(BasicBlock::Create(body.getContext(), "", &function));
    for (const Survivor &survivor : survivors) {
      copies[survivor.variable] = builder.Insert(survivor.variable->clone());
    }
    if (regions.waits && number > 0) return_unless_awaited(function, number);
    for (const Survivor &survivor : survivors) {
      if (!survivor.is_live_at.contains(starts[number])) continue;
      builder.CreateStore(survivor.fetch(builder), copies[survivor.variable]);
    }
  }

  // Ends the copy of a block that ends the region.
  unsigned leave(BasicBlock &block, const SetVector<BasicBlock *> &blocks,
                 ValueToValueMapTy &copies) {
    BasicBlock *resume = block.getSingleSuccessor();
    auto *copy = cast<BasicBlock>(copies[&block]);
    copy->back().eraseFromParent();
    if (resume) copy->back().eraseFromParent();
    builder.SetInsertPoint(copy);
    for (const Survivor &survivor : survivors) {
      if (!survivor.is_live_at.contains(resume) || !blocks.contains(survivor.birthplace)) continue;
      Type *type = survivor.variable->getAllocatedType();
      survivor.keep(builder, builder.CreateLoad(type, copies[survivor.variable]));
    }
    auto next = unsigned(find(starts, resume) - starts.begin());
    builder.CreateStore(builder.getInt32(next), address_of_next(*copy->getParent()));
    builder.CreateRetVoid();
    return next;
  }

  Region extract(unsigned number) {
    ValueToValueMapTy copies;
    Region region{Function::Create(body.getFunctionType(), GlobalValue::ExternalLinkage,
                                   body.getName() + "." + Twine(number), body.getParent()),
                  {}};
    region.function->setAttributes(body.getAttributes());
    for (auto [parameter, copy] : zip(body.args(), region.function->args())) {
      copies[&parameter] = &copy;
    }
    enter(*region.function, number, copies);
    SetVector<BasicBlock *> blocks;
    blocks.insert(starts[number]);
    for (size_t i = 0; i < blocks.size(); i++) {
      if (!has_barrier(blocks[i])) blocks.insert_range(successors(blocks[i]));
      copies[blocks[i]] = CloneBasicBlock(blocks[i], copies, "", region.function);
    }
    builder.CreateBr(cast<BasicBlock>(copies[starts[number]]));
    for (BasicBlock *block : blocks) {
      auto *copy = cast<BasicBlock>(copies[block]);
      for (PHINode &phi : copy->phis()) {
        phi.removeIncomingValueIf(
            [&](unsigned i) { return !blocks.contains(phi.getIncomingBlock(i)); });
      }
      remapInstructionsInBlocks(copy, copies);
      if (has_barrier(block) || succ_empty(block))
        region.next.push_back(leave(*block, blocks, copies));
    }
    return region;
  }
};

} // namespace

Regions split_at_barriers(const Build &build, const Body &body, Layout &layout) {
  Function &function = *body.function;
  if (!layout.has_barriers) return {{{&function, {1}}}, 0, std::nullopt};
  bool may_part = settle_barriers(build, function);
  Regions regions = Splitter(function, layout, may_part).split();
  function.eraseFromParent();
  return regions;
}
