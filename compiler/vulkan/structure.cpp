#include "compiler/vulkan/structure.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include "formats/vulkan_block.h"

using namespace llvm;

namespace {

// Where the work-items that leave some code may be going. Null stands for the function's end.
using Targets = SmallPtrSet<BasicBlock *, 4>;

class Nesting {
 public:
  unsigned deepest = 0;

  Nesting(Spirv &given, Function &function,
          function_ref<std::optional<Scalar>(BasicBlock &)> writer)
      : code(given), write_block(writer), tree(function), loops(tree) {
    ReversePostOrderTraversal<Function *> order(&function);
    for (BasicBlock *block : drop_begin(order)) {
      BasicBlock *parent = tree.getNode(block)->getIDom()->getBlock();
      Loop *left = nullptr;
      for (Loop *loop = loops.getLoopFor(parent); loop && !loop->contains(block);
           loop = loop->getParentLoop()) {
        left = loop;
      }
      if (left) {
        after_loop[left->getHeader()].push_back(block);
      } else {
        (count_ways_in(*block) == 1 ? branches : joins)[parent].push_back(block);
      }
    }
  }

  // The block, and all that it dominates in the loops that it is in.
  Targets write(BasicBlock &block) {
    if (!loops.isLoopHeader(&block)) return write_once(block);
    const Children &later = after_loop[&block];
    clear_flags(later);
    Id again = repeats[&block] = code.variable(spv::StorageClassFunction, code.type(TRUTH));
    Id start = code.new_id();
    Id inside = code.new_id();
    Id end = code.new_id();
    Id after = code.new_id();
    // Mesa 22's llvmpipe goes on computing for work-items that have left a loop, and keeps only
    // what a turn starts with. So there they leave at the start of the next.
    code.add(spv::OpStore, {again, code.constant(TRUTH, 1).id});
    Scalar leaves_late = code.setting(VULKAN_leaves_loops_late).as(TRUTH);
    go_on_to(start);
    Scalar enters = code.compute(spv::OpLoad, TRUTH, again) | !leaves_late;
    code.add(spv::OpLoopMerge, {after, end, spv::LoopControlMaskNone});
    code.add(spv::OpBranchConditional, {enters.id, inside, after});
    code.add(spv::OpLabel, inside);
    code.add(spv::OpStore, {again, code.constant(TRUTH, 0).id});
    Targets targets = write_deeper([&] { return write_once(block); });
    go_on_to(end);
    code.add(spv::OpBranchConditional,
             {(code.compute(spv::OpLoad, TRUTH, again) | leaves_late).id, start, after});
    code.add(spv::OpLabel, after);
    targets.erase(&block);
    write_joins(later, targets);
    return targets;
  }

 private:
  using Children = SmallVector<BasicBlock *, 2>;

  Spirv &code;
  function_ref<std::optional<Scalar>(BasicBlock &)> write_block;
  DominatorTree tree;
  LoopInfo loops;
  std::map<BasicBlock *, Children> branches, joins, after_loop;
  DenseMap<BasicBlock *, Id> flags, repeats;
  unsigned depth = 0;

  bool goes_back(BasicBlock &from, BasicBlock &to) const {
    return tree.dominates(&to, &from);
  }

  size_t count_ways_in(BasicBlock &block) const {
    return size_t(
        count_if(predecessors(&block), [&](BasicBlock *from) { return !goes_back(*from, block); }));
  }

  void go_on_to(Id label) {
    code.add(spv::OpBranch, label);
    code.add(spv::OpLabel, label);
  }

  Targets write_deeper(function_ref<Targets()> write_inside) {
    deepest = std::max(deepest, ++depth);
    Targets targets = write_inside();
    depth--;
    return targets;
  }

  void clear_flags(const Children &blocks) {
    for (BasicBlock *block : blocks) {
      flags[block] = code.variable(spv::StorageClassFunction, code.type(TRUTH));
      code.add(spv::OpStore, {flags[block], code.constant(TRUTH, 0).id});
    }
  }

  // Either block may be null.
  void write_choice(Scalar condition, ArrayRef<BasicBlock *> sides, Targets &targets) {
    Id after = code.new_id();
    Id labels[] = {sides[0] ? code.new_id() : after, sides[1] ? code.new_id() : after};
    code.add(spv::OpSelectionMerge, {after, spv::SelectionControlMaskNone});
    code.add(spv::OpBranchConditional, {condition.id, labels[0], labels[1]});
    for (auto [side, label] : zip(sides, labels)) {
      if (!side) continue;
      code.add(spv::OpLabel, label);
      targets.insert_range(write_deeper([&, side = side] { return write(*side); }));
      code.add(spv::OpBranch, after);
    }
    code.add(spv::OpLabel, after);
  }

  void write_joins(const Children &blocks, Targets &targets) {
    for (BasicBlock *block : blocks) {
      targets.erase(block);
      if (targets.empty()) {
        targets = write(*block);
      } else {
        write_choice(code.compute(spv::OpLoad, TRUTH, flags[block]), {block, nullptr}, targets);
      }
    }
  }

  Targets write_once(BasicBlock &block) {
    clear_flags(joins[&block]);
    std::optional<Scalar> condition = write_block(block);
    Targets targets;
    if (isa<ReturnInst>(block.getTerminator())) targets.insert(nullptr);
    BasicBlock *sides[2] = {};
    for (auto [i, next] : enumerate(successors(&block))) {
      if (is_contained(branches[&block], next)) {
        sides[i] = next;
        continue;
      }
      bool is_sure = !condition || all_equal(successors(&block));
      Scalar is_taken = is_sure ? code.constant(TRUTH, 1) : i == 0 ? *condition : !*condition;
      code.add(spv::OpStore, {(goes_back(block, *next) ? repeats : flags)[next], is_taken.id});
      targets.insert(next);
    }
    if (!condition && sides[0]) targets = write(*sides[0]);
    if (condition && (sides[0] || sides[1])) write_choice(*condition, sides, targets);
    write_joins(joins[&block], targets);
    return targets;
  }
};

} // namespace

unsigned write_structure(Spirv &code, Function &function,
                         function_ref<std::optional<Scalar>(BasicBlock &)> write_block) {
  Nesting nesting(code, function, write_block);
  nesting.write(function.getEntryBlock());
  return nesting.deepest;
}
