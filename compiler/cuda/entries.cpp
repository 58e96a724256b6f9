#include "compiler/cuda/entries.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>

#include "compiler/back_end.h"
#include "compiler/calls.h"
#include "compiler/cuda/flat_grids.h"
#include "formats/grid_geometry.h"

extern "C" {
#include "formats/cuda_code.h"
}

using namespace llvm;

namespace {

constexpr char GEOMETRY[] = "__anydev_geometry";
constexpr char FLAT_DIMS[] = "__anydev_flat_dims";

// The driver refuses a parameter that points to shared memory.
Value *local_argument(IRBuilder<> &builder, Value *offset) {
  constexpr char name[] = "local_arguments";
  Module &module = *builder.GetInsertBlock()->getModule();
  Type *type = ArrayType::get(builder.getInt8Ty(), 0);
  GlobalVariable *start = module.getOrInsertGlobal(name, type, [&] {
    return new GlobalVariable(module, type, false, GlobalValue::ExternalLinkage, nullptr, name,
                              nullptr, GlobalValue::NotThreadLocal, LOCAL_SPACE);
  });
  start->setAlignment(Align(CUDA_LOCAL_ALIGNMENT));
  return builder.CreateInBoundsPtrAdd(start, builder.CreateZExt(offset, builder.getInt64Ty()));
}

Function *declare_entry(const Kernel &kernel, Function &body) {
  LLVMContext &context = body.getContext();
  SmallVector<Type *> types(body.getFunctionType()->params());
  SmallVector<AttributeSet> attributes;
  for (auto [i, param] : enumerate(kernel.params)) {
    AttrBuilder own(context, body.getAttributes().getParamAttrs(unsigned(i)));
    if (param.kind == ANYDEV_ARG_LOCAL) {
      types[i] = Type::getInt32Ty(context);
      own.clear();
    }
    if (param.kind == ANYDEV_ARG_IMAGE) {
      own.addByValAttr(ArrayType::get(Type::getInt8Ty(context), param.size));
      own.addAlignmentAttr(Align(param.alignment));
    }
    // These let it be read through the cache for data that does not change.
    if (param.is_constant) own.addAttribute(Attribute::NoAlias).addAttribute(Attribute::ReadOnly);
    attributes.push_back(AttributeSet::get(context, own));
  }
  AttrBuilder geometry(context);
  geometry.addByValAttr(ArrayType::get(Type::getInt8Ty(context), sizeof(grid_geometry)));
  geometry.addAlignmentAttr(sizeof(uint64_t));
  attributes.push_back(AttributeSet::get(context, geometry));
  types.push_back(PointerType::get(context, GENERIC_SPACE));

  Function *entry = Function::Create(FunctionType::get(body.getReturnType(), types, false),
                                     GlobalValue::ExternalLinkage, "", body.getParent());
  entry->setAttributes(AttributeList::get(context, {}, {}, attributes));
  entry->setCallingConv(CallingConv::PTX_Kernel);
  entry->setConvergent();
  entry->setDoesNotThrow();
  if (auto [x, y, z] = kernel.required_group; x) {
    entry->addFnAttr("nvvm.reqntid", utostr(x) + "," + utostr(y) + "," + utostr(z));
  }
  return entry;
}

Function *create_entry(const Kernel &kernel, Function &body) {
  Function *entry = declare_entry(kernel, body);
  entry->setName(entry_symbol(kernel));
  IRBuilder<> builder(BasicBlock::Create(body.getContext(), "", entry));
  SmallVector<Value *> arguments;
  for (auto [param, given] : zip_first(kernel.params, entry->args())) {
    arguments.push_back(param.kind == ANYDEV_ARG_LOCAL ? local_argument(builder, &given) : &given);
  }
  builder.CreateCall(&body, arguments)
      ->setAttributes(body.getAttributes().removeFnAttributes(body.getContext()));
  builder.CreateRetVoid();
  return entry;
}

} // namespace

std::string entry_symbol(const Kernel &kernel) {
  std::string symbol = "opencl_";
  for (char character : kernel.name) {
    bool is_plain = isAlnum(character) || character == '_';
    symbol += is_plain ? std::string(1, character) : "$" + toHex(StringRef(&character, 1));
  }
  return symbol;
}

// Only an entry has the geometry, so whatever asks for it is inlined there.
std::vector<unsigned> create_entries(const Build &build) {
  Module &module = *build.program.module;
  auto asks = [](const Instruction &instruction) {
    return is_call_to(instruction, GEOMETRY) || is_call_to(instruction, FLAT_DIMS);
  };
  for (Function *function : functions_that_reach(module, asks)) {
    force_inlining(*function);
  }
  // clang puts a kernel's statements in a function of their own, and forbids inlining that.
  for (Function &function : module) {
    if (function.hasMetadata("kernel_arg_type")) force_inlining(function);
  }
  SmallVector<Function *> bodies;
  for (const Kernel &kernel : build.program.kernels) {
    Function *body = bodies.emplace_back(module.getFunction(kernel.name));
    body->setName(""); // it could be that of another kernel's entry
    body->setLinkage(GlobalValue::InternalLinkage);
  }
  SmallVector<Function *> entries;
  for (auto [kernel, body] : zip(build.program.kernels, bodies)) {
    entries.push_back(create_entry(kernel, *body));
  }
  run_passes(build,
             "globaldce,function(sroa,instsimplify,simplifycfg),always-inline,globaldce,"
             "function(instsimplify,dce)");
  for (CallInst *call : calls_to(module, GEOMETRY)) {
    call->replaceAllUsesWith(std::prev(call->getFunction()->arg_end()));
    call->eraseFromParent();
  }
  std::vector<unsigned> flat_dims = allow_flat_grids(build.program, entries);
  for (CallInst *call : calls_to(module, FLAT_DIMS)) {
    unsigned dims = flat_dims[size_t(find(entries, call->getFunction()) - entries.begin())];
    call->replaceAllUsesWith(ConstantInt::get(call->getType(), dims));
    call->eraseFromParent();
  }
  return flat_dims;
}
