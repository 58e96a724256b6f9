#include "compiler/cuda/ptxas_faults.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Support/FormatVariadic.h>

#include "compiler/back_end.h"

using namespace llvm;

namespace {

// By LLVM's names for registers. 0 for a constant.
unsigned bits_of(StringRef operand) {
  if (operand.starts_with("%rs")) return 16;
  if (operand.starts_with("%rd")) return 64;
  return operand.starts_with("%r") ? 32 : 0;
}

// In "st.global.b8 [%rd1], %r2;" it converts a real in %r2 to an integer, where it should take the
// low bits. A copy that is declared as an integer is stored rightly.
std::string fix_narrow_store(StringRef line) {
  auto [start, operands] = line.split("], ");
  unsigned stored_bits;
  StringRef type = start.split('[').first.rtrim().rsplit('.').second;
  if (type.drop_front().getAsInteger(10, stored_bits)) return line.str();
  std::string copies;
  SmallVector<std::string, 4> values;
  for (StringRef operand : split(operands.trim("{};"), ", ")) {
    std::string &value = values.emplace_back(operand);
    if (bits_of(operand) <= stored_bits) continue;
    value = "whole" + utostr(values.size());
    copies += formatv(".reg .u{0} {1}; mov.b{0} {1}, {2}; ", bits_of(operand), value, operand);
  }
  if (copies.empty()) return line.str();
  std::string list = values.size() > 1 ? "{" + join(values, ", ") + "}" : values.front();
  return ("\t{ " + copies + start.ltrim() + "], " + list + "; }").str();
}

// After "mov.b64 {%r1, %r2}, %rd3;" it may take a half for the whole, and so fold the arithmetic
// that made %rd3 into that on %r2. It makes the same code of a shift, with no such mistake.
std::string fix_unpacking(StringRef line) {
  auto [before, rest] = line.split("mov.b");
  unsigned bits;
  if (rest.consumeInteger(10, bits) || !rest.ltrim().starts_with("{")) return line.str();
  auto [halves, source] = rest.ltrim().drop_front().split("}, ");
  auto [low, high] = halves.split(", ");
  auto [whole, after] = source.split(';');
  return formatv(
      "{0}{{ .reg .u{1} upper; shr.u{1} upper, {3}, {2}; cvt.u{2}.u{1} {4}, {3}; "
      "cvt.u{2}.u{1} {5}, upper; }{6}",
      before, bits, bits / 2, whole, low, high, after);
}

} // namespace

// Where lanes enter a loop at different places, it may keep their counters in one register.
void give_loops_one_entry(const Build &build) {
  for (Function &function : *build.program.module) {
    if (function.isDeclaration()) continue;
    ReversePostOrderTraversal<Function *> order(&function);
    if (containsIrreducibleCFG<BasicBlock *>(order, LoopInfo(DominatorTree(function)))) {
      run_passes(build, function, "lower-switch,fix-irreducible");
    }
  }
}

std::string replace_risky_instructions(StringRef ptx) {
  std::string result;
  for (StringRef line : split(ptx.rtrim(), '\n')) {
    result += line.starts_with("\tst.") ? fix_narrow_store(line) : fix_unpacking(line);
    result += '\n';
  }
  return result;
}
