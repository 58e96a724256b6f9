#include "compiler/gpu/entries.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>

#include "compiler/back_end.h"
#include "compiler/calls.h"
#include "compiler/gpu/flat_grids.h"
#include "compiler/library.h"
#include "formats/grid_geometry.h"

using namespace llvm;

namespace {

constexpr char GEOMETRY[] = "__anydev_geometry";
constexpr char FLAT_DIMS[] = "__anydev_flat_dims";

// NVIDIA's driver refuses a parameter that points to shared memory.
Value *local_argument(IRBuilder<> &builder, Value *offset) {
  constexpr char name[] = "local_arguments";
  Module &module = *builder.GetInsertBlock()->getModule();
  Type *type = ArrayType::get(builder.getInt8Ty(), 0);
  GlobalVariable *start = module.getOrInsertGlobal(name, type, [&] {
    return new GlobalVariable(module, type, false, GlobalValue::ExternalLinkage, nullptr, name,
                              nullptr, GlobalValue::NotThreadLocal, LOCAL_SPACE);
  });
  start->setAlignment(Align(GRID_LOCAL_ALIGNMENT));
  return builder.CreateInBoundsPtrAdd(start, builder.CreateZExt(offset, builder.getInt64Ty()));
}

Function *declare_entry(const Kernel &kernel, Function &body, const Card &card) {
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
  geometry.addByValAttr(ArrayType::get(Type::getInt8Ty(context), card.geometry_bytes));
  geometry.addAlignmentAttr(sizeof(uint64_t));
  attributes.push_back(AttributeSet::get(context, geometry));
  types.push_back(PointerType::get(context, GENERIC_SPACE));

  Function *entry = Function::Create(FunctionType::get(body.getReturnType(), types, false),
                                     GlobalValue::ExternalLinkage, "", body.getParent());
  entry->setAttributes(AttributeList::get(context, {}, {}, attributes));
  entry->setConvergent();
  entry->setDoesNotThrow();
  return entry;
}

Function *create_entry(const Kernel &kernel, Function &body, const Card &card) {
  Function *entry = declare_entry(kernel, body, card);
  entry->setName(entry_symbol(kernel));
  IRBuilder<> builder(end_spare_threads(*entry));
  SmallVector<Value *> arguments;
  for (auto [param, given] : zip_first(kernel.params, entry->args())) {
    arguments.push_back(param.kind == ANYDEV_ARG_LOCAL ? local_argument(builder, &given) : &given);
  }
  builder.CreateCall(&body, arguments)
      ->setAttributes(body.getAttributes().removeFnAttributes(body.getContext()));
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
std::vector<GridEntry> create_entries(const Build &build, const Card &card) {
  Module &module = *build.program.module;
  SmallVector<Function *> bodies;
  for (const Kernel &kernel : build.program.kernels) {
    Function *body = bodies.emplace_back(module.getFunction(kernel.name));
    body->setName(""); // it could be that of another kernel's entry
    body->setLinkage(GlobalValue::InternalLinkage);
  }
  std::vector<GridEntry> entries;
  for (auto [kernel, body] : zip(build.program.kernels, bodies)) {
    entries.push_back({&kernel, create_entry(kernel, *body, card), 0});
  }
  link_more_builtins(module, build.library);
  auto asks = [](const Instruction &instruction) {
    return is_call_to(instruction, GEOMETRY) || is_call_to(instruction, FLAT_DIMS);
  };
  SetVector<Function *> askers = functions_that_reach(module, asks);
  for (Function &function : module) {
    // clang puts a kernel's statements in a function of their own, and forbids inlining that.
    bool must = askers.contains(&function) || function.hasMetadata("kernel_arg_type");
    if (must && function.hasLocalLinkage()) force_inlining(function);
  }
  run_passes(build,
             "globaldce,function(sroa,instsimplify,simplifycfg),always-inline,globaldce,"
             "function(instsimplify,dce)");
  DenseMap<const Function *, unsigned> flat_dims;
  for (GridEntry &entry : entries) {
    flat_dims[entry.function] = entry.flat_dims =
        count_flat_dims(*entry.kernel, *entry.function, card);
  }
  replace_calls(module, GEOMETRY, [](IRBuilder<> &, CallInst &call) {
    return std::prev(call.getFunction()->arg_end());
  });
  replace_calls(module, FLAT_DIMS, [&](IRBuilder<> &, CallInst &call) {
    return ConstantInt::get(call.getType(), flat_dims[call.getFunction()]);
  });
  return entries;
}

void relax_denormals(const Build &build) {
  if (!build.options.flushes_denormals && !build.options.relaxes_maths) return;
  for (Function &function : *build.program.module) {
    function.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
  }
}
