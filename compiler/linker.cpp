#include "compiler/linker.h"

#include <lld/Common/CommonLinkerContext.h>
#include <lld/Common/Driver.h>

#include "compiler/messages.h"

extern "C" {
#include "base/os/path_alias.h"
}

LLD_HAS_DRIVER(elf)

using namespace llvm;

std::string in_memory(StringRef bytes) {
  char path[PATH_MAX];
  int error = os_alias_bytes(bytes.data(), bytes.size(), path);
  if (error) refuse(Twine("cannot make a file in memory: ") + strerror(error));
  return path;
}

// lld would write a named file by renaming another.
std::string link_library(ArrayRef<std::string> inputs) {
  std::string output = in_memory("");
  if (!freopen(output.c_str(), "w", stdout))
    refuse("cannot open " + output + ": " + strerror(errno));
  SmallVector<const char *> arguments = {"ld.lld", "-shared", "--threads=1", "-o", "-"};
  for (const std::string &input : inputs) {
    arguments.push_back(input.c_str());
  }
  std::string problems;
  raw_string_ostream errors(problems);
  bool has_linked = lld::elf::link(arguments, errors, errors, /*exitEarly=*/false, false);
  lld::CommonLinkerContext::destroy();
  if (!has_linked) refuse("cannot link the code: " + problems);
  return output;
}

std::unique_ptr<MemoryBuffer> read_library(const std::string &path) {
  auto library = MemoryBuffer::getFile(path);
  if (!library) refuse("cannot read the linked code: " + library.getError().message());
  return std::move(*library);
}
