#include "compiler/library.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Object/Archive.h>

#include "compiler/calls.h"
#include "compiler/elementwise.h"
#include "compiler/messages.h"
#include "compiler/program.h"

using namespace llvm;

namespace {

class Library {
 public:
  explicit Library(const std::string &file_path) : path(file_path) {
    file = need(errorOrToExpected(MemoryBuffer::getFile(path, false, false)));
    archive = need(object::Archive::create(*file));
    index.reserve(archive->getNumberOfSymbols());
    for (const object::Archive::Symbol &symbol : archive->symbols()) {
      index.try_emplace(symbol.getName(), symbol);
    }
  }

  // Links the member that defines it, as far as the module needs that.
  void supply(Module &module, GlobalValue &wanted) {
    std::optional<MemoryBufferRef> member = member_for(wanted.getName());
    if (!member) return supply_from_scalar(wanted);
    std::unique_ptr<Module> part = need(getLazyBitcodeModule(*member, module.getContext()));
    part->setTargetTriple(module.getTargetTriple());
    part->setDataLayout(module.getDataLayout());
    for (Function &function : *part) {
      if (function.isDeclaration() || function.hasLocalLinkage()) continue;
      std::optional<MemoryBufferRef> first = member_for(function.getName());
      if (!first || first->getBufferStart() == member->getBufferStart()) continue;
      function.deleteBody();
      function.setComdat(nullptr);
    }
    Linker::linkModules(module, std::move(part), Linker::LinkOnlyNeeded);
  }

 private:
  std::string path;
  std::unique_ptr<MemoryBuffer> file;
  std::unique_ptr<object::Archive> archive;
  DenseMap<StringRef, object::Archive::Symbol> index;

  template <class T>
  T need(Expected<T> result) {
    if (!result) refuse("cannot read " + path + ": " + toString(result.takeError()));
    return std::move(*result);
  }

  void supply_from_scalar(GlobalValue &wanted) {
    auto *function = dyn_cast<Function>(&wanted);
    if (!function || !function->getReturnType()->isVectorTy()) return;
    std::string scalar = scalar_overload_of(wanted.getName());
    if (index.contains(scalar)) define_elementwise(*function, scalar);
  }

  std::optional<MemoryBufferRef> member_for(StringRef name) {
    auto found = index.find(name);
    if (found == index.end()) return std::nullopt;
    return need(need(found->second.getMember()).getMemoryBufferRef());
  }
};

bool is_undefined(const GlobalObject &object) {
  StringRef name = object.getName();
  return object.isDeclaration() && !object.use_empty() && !name.starts_with("llvm.") &&
         name != "printf";
}

void refuse_undefined(const GlobalObject &object) {
  std::string reason = "'" + name_in_source(object) + "' is not defined";
  for (const User *user : object.users()) {
    if (const auto *place = dyn_cast<Instruction>(user)) refuse_at(*place, reason);
  }
  refuse(reason);
}

// OpenCL C lets only a kernel declare local memory, so a built-in asks for it with this call.
void create_local_variables(Module &module) {
  replace_calls(module, "__anydev_local_variable", [&](IRBuilder<> &, CallInst &call) {
    uint64_t bytes = cast<ConstantInt>(call.getArgOperand(0))->getZExtValue();
    Type *type = ArrayType::get(Type::getInt8Ty(module.getContext()), bytes);
    auto *variable =
        new GlobalVariable(module, type, false, GlobalValue::InternalLinkage, UndefValue::get(type),
                           "builtin_local", nullptr, GlobalValue::NotThreadLocal, LOCAL_SPACE);
    variable->setAlignment(Align(16));
    return variable;
  });
}

// LLVM's linker takes a struct for any other of the same shape, so a built-in may seem to return a
// type that its caller does not expect.
void match_result(CallInst &call, Function &callee) {
  Type *expected = call.getType();
  if (expected == callee.getReturnType()) return;
  SmallVector<Use *> uses(make_pointer_range(call.uses()));
  call.mutateFunctionType(callee.getFunctionType());
  Value *result = IRBuilder<>(call.getNextNode()).CreateAggregateCast(&call, expected);
  for (Use *use : uses) {
    use->set(result);
  }
}

} // namespace

void link_more_builtins(Module &module, const std::string &archive_path) {
  StringSet<> own;
  for (const GlobalObject &object : module.global_objects()) {
    if (!object.isDeclaration()) own.insert(object.getName());
  }
  Library library(archive_path);
  StringSet<> sought;
  auto is_new = [&](GlobalObject &object) {
    return is_undefined(object) && sought.insert(object.getName()).second;
  };
  for (;;) {
    auto wanted = find_if(module.global_objects(), is_new);
    if (wanted == module.global_objects().end()) break;
    library.supply(module, *wanted);
  }
  for (GlobalObject &object : module.global_objects()) {
    if (object.isDeclaration() || own.contains(object.getName())) continue;
    object.setLinkage(GlobalValue::InternalLinkage);
    object.setComdat(nullptr);
    if (!isa<Function>(object)) continue;
    auto &function = cast<Function>(object);
    if (!function.hasFnAttribute(Attribute::NoInline)) function.addFnAttr(Attribute::AlwaysInline);
    for (User *user : to_vector(function.users())) {
      auto *call = dyn_cast<CallInst>(user);
      if (call && call->getType()->isStructTy()) match_result(*call, function);
    }
  }
  create_local_variables(module);
}

void link_builtins(Module &module, const std::string &archive_path) {
  link_more_builtins(module, archive_path);
  for (const GlobalObject &object : module.global_objects()) {
    if (is_undefined(object) && !object.getName().starts_with("__anydev_")) {
      refuse_undefined(object);
    }
  }
}
