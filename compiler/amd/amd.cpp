// From a program to a code object for one of AMD's processors, or for a family of them.
#include "compiler/amd/amd.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

#include "compiler/amd/spaces.h"
#include "compiler/back_end.h"
#include "compiler/calls.h"
#include "compiler/gpu/entries.h"
#include "compiler/gpu/limits.h"
#include "compiler/gpu/prints.h"
#include "compiler/linker.h"

extern "C" {
#include "formats/amd_code.h"
}

using namespace llvm;

namespace {

// A thread has 128 KiB, with its spills and calls.
constexpr Card AMD{"HIP",
                   "",
                   64 << 10,
                   120 << 10,
                   sizeof(amd_geometry),
                   "llvm.amdgcn.mbcnt.lo",
                   "llvm.amdgcn.workgroup.id.y",
                   "llvm.amdgcn.workgroup.id.z"};

// ---- What builtins/amd/primitives.h declares

constexpr StringLiteral OWN_START = "__anydev_own_start";

constexpr struct {
  const char *name, *scope;
  AtomicOrdering order;
} fences[] = {{"release_group", "workgroup", AtomicOrdering::Release},
              {"acquire_group", "workgroup", AtomicOrdering::Acquire},
              {"fence_wave", "wavefront", AtomicOrdering::SequentiallyConsistent},
              {"fence_group", "workgroup", AtomicOrdering::SequentiallyConsistent},
              {"fence_device", "agent", AtomicOrdering::SequentiallyConsistent},
              {"fence_system", "", AtomicOrdering::SequentiallyConsistent}};

void lower_primitives(Module &module) {
  for (const auto &fence : fences) {
    SyncScope::ID scope = module.getContext().getOrInsertSyncScopeID(fence.scope);
    replace_calls(
        module, std::string("__anydev_") + fence.name,
        [&](IRBuilder<> &builder, CallInst &) { return builder.CreateFence(fence.order, scope); });
  }
  replace_calls(module, "__anydev_dispatch", [](IRBuilder<> &builder, CallInst &call) {
    return builder.CreatePointerCast(builder.CreateIntrinsic(Intrinsic::amdgcn_dispatch_ptr, {}),
                                     call.getType());
  });
  if (calls_to(module, OWN_START).empty()) return;
  auto *start = new GlobalVariable(module, Type::getInt8Ty(module.getContext()), true,
                                   GlobalValue::ExternalLinkage, nullptr, "__ehdr_start", nullptr,
                                   GlobalValue::NotThreadLocal, GLOBAL_SPACE);
  start->setVisibility(GlobalValue::HiddenVisibility); // the linker defines it
  replace_calls(module, OWN_START, [&](IRBuilder<> &builder, CallInst &call) {
    return builder.CreatePointerCast(start, call.getType());
  });
}

// ---- Kernels

void describe_groups(Function &launched, const Kernel &kernel) {
  auto [x, y, z] = kernel.required_group;
  std::string size = utostr(x * y * z);
  launched.addFnAttr("uniform-work-group-size", "true");
  launched.addFnAttr("amdgpu-flat-work-group-size", x ? size + "," + size : "1,1024");
  if (!x) return;
  SmallVector<Metadata *> sizes;
  for (size_t each : kernel.required_group) {
    sizes.push_back(
        ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(launched.getContext()), each)));
  }
  launched.setMetadata("reqd_work_group_size", MDNode::get(launched.getContext(), sizes));
}

// What the driver launches is given each struct in place, among its parameters.
void wrap(const GridEntry &entry) {
  Function &inner = *entry.function;
  LLVMContext &context = inner.getContext();
  SmallVector<Type *> types(inner.getFunctionType()->params());
  SmallVector<AttributeSet> attributes;
  for (const Argument &argument : inner.args()) {
    AttrBuilder own(context, argument.getAttributes());
    if (Type *type = argument.getParamByValType()) {
      types[argument.getArgNo()] = PointerType::get(context, AMDGPUAS::CONSTANT_ADDRESS);
      uint64_t size = inner.getDataLayout().getTypeAllocSize(type);
      own.removeAttribute(Attribute::ByVal)
          .addByRefAttr(ArrayType::get(Type::getInt8Ty(context), size));
    }
    attributes.push_back(AttributeSet::get(context, own));
  }
  Function *launched = Function::Create(FunctionType::get(inner.getReturnType(), types, false),
                                        GlobalValue::ExternalLinkage, "", inner.getParent());
  launched->takeName(&inner);
  launched->setAttributes(
      AttributeList::get(context, inner.getAttributes().getFnAttrs(), {}, attributes));
  launched->setCallingConv(CallingConv::AMDGPU_KERNEL);
  launched->setVisibility(GlobalValue::ProtectedVisibility);
  describe_groups(*launched, *entry.kernel);

  IRBuilder<> builder(BasicBlock::Create(context, "", launched));
  SmallVector<Value *> arguments;
  for (auto [given, taken] : zip(launched->args(), inner.args())) {
    arguments.push_back(builder.CreateAddrSpaceCast(&given, taken.getType()));
  }
  builder.CreateCall(&inner, arguments)
      ->setAttributes(inner.getAttributes().removeFnAttributes(context));
  builder.CreateRetVoid();
  inner.setLinkage(GlobalValue::InternalLinkage);
  force_inlining(inner);
}

void describe(const GridEntry &entry, buffer *kernels) {
  const Kernel &kernel = *entry.kernel;
  std::string symbol = entry_symbol(kernel);
  auto [x, y, z] = kernel.required_group;
  bool prints = any_of(functions_called_by(*entry.function),
                       [](const Function *called) { return called->getName() == OWN_START; });
  amd_kernel described{kernel.name.c_str(),
                       symbol.c_str(),
                       {x, y, z},
                       entry.flat_dims,
                       prints,
                       kernel.params.size(),
                       {}};
  transform(kernel.params, described.params, std::mem_fn(&Param::for_plugin));
  amd_code_write_kernel(&described, kernels);
}

// ---- The object

// ROCm 5 loads version 4 of the format, and a family needs version 6.
std::unique_ptr<MemoryBuffer> make_object(const Build &given) {
  ::Target target = given.target;
  target.triple = "amdgcn-amd-amdhsa";
  target.processor = target.name;
  target.features = "";
  std::unique_ptr<TargetMachine> machine = create_machine(target);
  Build build{target, given.options, given.program, *machine, given.library};
  Module &module = *build.program.module;
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  module.addModuleFlag(Module::Error, "amdhsa_code_object_version",
                       StringRef(target.name).ends_with("generic") ? 600 : 400);
  run_passes(build, "default<O3>");
  return read_library(
      link_library({"--no-undefined", in_memory(emit_code(build, CodeGenFileType::ObjectFile))}));
}

} // namespace

void generate_for_amd(const Build &build, buffer *code) {
  Module &module = *build.program.module;
  check_limits(build.program, AMD);
  record_prints(module);
  buffer kernels{};
  for (const GridEntry &entry : create_entries(build, AMD)) {
    describe(entry, &kernels);
    wrap(entry);
  }
  lower_primitives(module);
  relax_denormals(build);
  make_pointers_generic(module);
  std::unique_ptr<MemoryBuffer> object = make_object(build);
  amd_code parts{build.target.name,
                 buffer_slice(&kernels),
                 {object->getBufferStart(), object->getBufferSize()}};
  amd_code_write(&parts, code);
  code->failed |= kernels.failed;
  buffer_free(&kernels);
}
