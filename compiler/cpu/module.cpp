#include "compiler/cpu/module.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/back_end.h"
#include "compiler/library.h"
#include "compiler/linker.h"
#include "compiler/messages.h"
#include "formats/cpu_module.h"

extern "C" {
#include "formats/saved.h"
}

using namespace llvm;

namespace {

// ---- Tables

// Every target lays these out as the machine that compiles does. An enum takes a word's low half.
static_assert(sizeof(anydev_param) == 4 * sizeof(uint64_t));
static_assert(sizeof(module_kernel) == 8 * sizeof(uint64_t));

// The built-in functions cannot include the format's header.
static_assert(int(MAX_GROUP_SIZE) == int(MODULE_MAX_GROUP_SIZE));

class Table {
 public:
  explicit Table(Module &owner) : module(owner) {}

  void add(uint64_t number) {
    words.push_back(ConstantInt::get(Type::getInt64Ty(module.getContext()), number));
  }

  void add_address(Constant *object) {
    words.push_back(object);
  }

  void add_text(StringRef text) {
    add_address(define(ConstantDataArray::getString(module.getContext(), text), ""));
  }

  // It is exported if it has a name.
  Constant *finish(StringRef name = "") {
    return define(ConstantStruct::getAnon(module.getContext(), words), name);
  }

 private:
  Module &module;
  SmallVector<Constant *> words;

  Constant *define(Constant *value, StringRef name) {
    auto linkage = name.empty() ? GlobalValue::PrivateLinkage : GlobalValue::ExternalLinkage;
    return new GlobalVariable(module, value->getType(), true, linkage, value, name);
  }
};

Constant *describe_params(Module &module, const Kernel &kernel) {
  Table params(module);
  for (const Param &param : kernel.params) {
    params.add(param.kind);
    params.add(param.is_by_value() ? param.size : sizeof(void *));
    params.add_text(param.type_name);
    params.add(0);
  }
  return params.finish();
}

// ---- Linking

bool uses_half(const Instruction &instruction) {
  auto is_half = [](const Value *value) { return value->getType()->getScalarType()->isHalfTy(); };
  return is_half(&instruction) || any_of(instruction.operands(), is_half);
}

// For what an x86-64 has no instruction, the code generator calls these.
void link_half_conversions(const Build &build) {
  Module &module = *build.program.module;
  if (!module.getTargetTriple().isX86() ||
      none_of(module, [](Function &each) { return any_of(instructions(each), uses_half); })) {
    return;
  }
  Type *half = Type::getHalfTy(module.getContext());
  Type *single = Type::getFloatTy(module.getContext());
  auto declare = [&](StringRef name, Type *result, Type *parameter) {
    return cast<GlobalValue>(module.getOrInsertFunction(name, result, parameter).getCallee());
  };
  appendToCompilerUsed(
      module, {declare("__extendhfsf2", single, half), declare("__truncsfhf2", half, single),
               declare("__truncdfhf2", half, Type::getDoubleTy(module.getContext()))});
  link_more_builtins(module, build.library);
}

// Old levels of x86-64 call C's library to round, and to fuse a multiply and an add. A compiler's
// own library, which clang's `__builtin_` functions may call, will not be there.
bool needs_libm(StringRef code) {
  static const StringRef in_libc[] = {"fflush", "memcpy", "memmove", "memset", "printf", "stdout"};
  auto object = cantFail(object::ObjectFile::createObjectFile({code, ""}));
  bool is_needed = false;
  for (const object::SymbolRef &symbol : object->symbols()) {
    if (!(cantFail(symbol.getFlags()) & object::SymbolRef::SF_Undefined)) continue;
    StringRef name = cantFail(symbol.getName());
    if (name.starts_with("__")) refuse("the code needs '" + name + "', which OpenCL C lacks");
    is_needed |= !name.empty() && !name.starts_with("_GLOBAL_") && !is_contained(in_libc, name);
  }
  return is_needed;
}

// A library can only ask for another that the linker has seen, and the target's may not be here.
std::string stand_in_for_libm(const Build &build) {
  Module &module = *build.program.module;
  Program nothing{std::make_unique<Module>("", module.getContext()), {}};
  nothing.module->setDataLayout(module.getDataLayout());
  nothing.module->setTargetTriple(module.getTargetTriple());
  SmallString<0> code = emit_code({build.target, build.options, nothing, build.machine, ""},
                                  CodeGenFileType::ObjectFile);
  return link_library({"-soname=libm.so.6", in_memory(code)});
}

} // namespace

void add_tables(Module &module, ArrayRef<Entry> entries) {
  Table kernels(module);
  Table local_bytes(module);
  for (const Entry &entry : entries) {
    entry.function->setLinkage(GlobalValue::InternalLinkage);
    kernels.add_text(entry.kernel->name);
    kernels.add_address(entry.function);
    kernels.add_address(describe_params(module, *entry.kernel));
    kernels.add(entry.kernel->params.size());
    for (size_t size : entry.kernel->required_group) {
      kernels.add(size);
    }
    kernels.add(entry.groups);
    local_bytes.add(entry.local_bytes);
  }
  kernels.add(0);
  kernels.finish(MODULE_KERNELS);
  local_bytes.finish(MODULE_LOCAL_BYTES);
}

void write_module(const Build &build, buffer *code) {
  link_half_conversions(build);
  for (Function &function : *build.program.module) {
    function.addFnAttr("probe-stack", "inline-asm"); // so that no frame can jump a stack's guard
  }
  SmallString<0> object = emit_code(build, CodeGenFileType::ObjectFile);
  std::vector<std::string> inputs = {"--no-rosegment", "-znorelro", "--hash-style=gnu",
                                     in_memory(object)};
  if (needs_libm(object)) inputs.push_back(stand_in_for_libm(build));
  std::unique_ptr<MemoryBuffer> library = read_library(link_library(inputs));
  saved_begin(code, MODULE_MARK, uint8_t(std::max(build.target.x86_level, 1U) - 1));
  wire_put_number(code, 0);
  buffer_append(code, library->getBufferStart(), library->getBufferSize());
}
