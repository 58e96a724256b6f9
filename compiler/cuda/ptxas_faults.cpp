#include "compiler/cuda/ptxas_faults.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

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

// In "mov.b32 {%rs1, %rs2}, %r3;" it may shift the upper half twice, if %r3 was just made of two.
std::string fix_unpacking(StringRef line) {
  auto [before, rest] = line.split("mov.b32");
  rest = rest.ltrim();
  if (!rest.consume_front("{")) return line.str();
  auto [halves, source] = rest.split("}, ");
  auto [low, high] = halves.split(", ");
  auto [whole, after] = source.split(';');
  return formatv(
      "{0}{{ .reg .u32 upper; shr.u32 upper, {1}, 16; cvt.u16.u32 {2}, {1}; "
      "cvt.u16.u32 {3}, upper; }{4}",
      before, whole, low, high, after);
}

} // namespace

std::string avoid_ptxas_faults(StringRef ptx) {
  std::string result;
  for (StringRef line : split(ptx.rtrim(), '\n')) {
    result += line.starts_with("\tst.") ? fix_narrow_store(line) : fix_unpacking(line);
    result += '\n';
  }
  return result;
}
