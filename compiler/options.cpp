#include "compiler/options.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "compiler/messages.h"

extern "C" {
#include "base/words.h"
}

using namespace llvm;

namespace {

const StringRef clangs_own[] = {
    "-w",
    "-Werror",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-std=CL2.0",
    "-cl-std=CL3.0",
    "-cl-unsafe-math-optimizations",
};

// These permit something, or ask for what every build does. Version 1.2 takes in those before it.
const StringRef not_for_clang[] = {
    "-g",
    "-cl-denorms-are-zero",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    "-cl-std=CL1.0",
    "-cl-std=CL1.1",
    "-cl-std=CL1.2",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
};

// As cut_word reads it back.
void keep_for_drivers(Options &options, StringRef word) {
  std::string &text = options.for_drivers;
  const char *quote = word.find_first_of(WORD_BLANKS) == StringRef::npos ? "" : "\"";
  text.append(text.empty() ? "" : " ").append(quote);
  for (char character : word) {
    text.append(character == '"' ? "\\" : "").push_back(character);
  }
  text.append(quote);
}

void read_flag(Options &options, StringRef word) {
  if (is_contained(clangs_own, word)) {
    options.for_clang.push_back(word.str());
  } else if (!is_contained(not_for_clang, word)) {
    refuse("\"" + word + "\" is not an OpenCL C build option");
  }
  if (word.starts_with("-cl-std=")) options.is_version_1 = word.starts_with("-cl-std=CL1");
  options.fails_on_warnings |= word == "-Werror";
  options.flushes_denormals |= word == "-cl-denorms-are-zero";
  options.relaxes_maths |= word == "-cl-fast-relaxed-math";
  options.divides_exactly |= word == "-cl-fp32-correctly-rounded-divide-sqrt";
  // Otherwise a multiply and an add are fused only within one expression.
  if (word == "-cl-mad-enable") options.for_clang.emplace_back("-ffp-contract=fast-honor-pragmas");
  keep_for_drivers(options, word);
}

} // namespace

Options read_options(const char *text) {
  Options options;
  std::string copy = text;
  char *rest = copy.data();
  while (const char *word = cut_word(&rest)) {
    std::string flag = StringRef(word).take_front(2).str();
    if (flag != "-D" && flag != "-I") {
      read_flag(options, word);
      continue;
    }
    const char *given = word[2] ? word + 2 : cut_word(&rest);
    if (!given) refuse("the option " + flag + " needs a value");
    std::string value = given;
    if (flag == "-D") {
      replace(value, '\n', ' '); // it would end the definition
      replace(value, '\r', ' ');
      keep_for_drivers(options, flag + value);
    }
    options.for_clang.insert(options.for_clang.end(), {flag, value});
  }
  if (options.is_version_1) options.for_clang.emplace_back("-cl-std=CL1.2");
  return options;
}
