#include "compiler/cpu/body.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/back_end.h"
#include "compiler/calls.h"
#include "compiler/images.h"
#include "compiler/rules.h"

using namespace llvm;

namespace {

enum {
  MAX_STACK_BYTES = 16 << 10, // of a call; with more, its variables go to private memory
  SMALL_FUNCTION = 200,       // instructions
  MAX_GROWTH = 10000,         // from the copies of one function
  SAMPLING_SIZE = 40,         // of a read_image, once a constant sampler has folded
};

bool is_local_variable(const Value *value) {
  const auto *constant = dyn_cast<Constant>(value);
  if (!constant) return false;
  if (const auto *global = dyn_cast<GlobalValue>(constant)) {
    return global->getAddressSpace() == LOCAL_SPACE;
  }
  return any_of(constant->operands(), is_local_variable);
}

bool belongs_in_body(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  if (callee && callee->isDeclaration() && callee->getName().starts_with("__anydev_")) return true;
  return any_of(instruction.operands(), is_local_variable);
}

// For its variables, and for its copies of the structs that it is passed.
uint64_t own_stack_bytes(const Function &function) {
  const DataLayout &data = function.getDataLayout();
  uint64_t bytes = 0;
  for (const Argument &parameter : function.args()) {
    bytes = SaturatingAdd(bytes, parameter.getPassPointeeByValueCopySize(data));
  }
  for (const Instruction &instruction : instructions(function)) {
    const auto *variable = dyn_cast<AllocaInst>(&instruction);
    if (!variable) continue;
    std::optional<TypeSize> size = variable->getAllocationSize(data);
    bytes = SaturatingAdd(bytes, size ? size->getFixedValue() : UINT64_MAX);
  }
  return bytes;
}

// Only what is inlined can be vectorised, so all is, unless that would swell the program.
class Inlining {
 public:
  // What a call of a function stands for.
  struct Cost {
    uint64_t instructions = 1;
    uint64_t frame_bytes = 0;  // of the caller's stack
    uint64_t deeper_bytes = 0; // of the stack below that
  };

  explicit Inlining(Module &module)
      : needed(functions_that_reach(module, belongs_in_body)),
        sampling(sampling_builtins(module)) {}

  Cost decide(Function &function) {
    if (function.isDeclaration()) return {};
    if (auto known = costs.find(&function); known != costs.end()) return known->second;
    Cost cost = cost_if_inlined(function);
    if (sampling.contains(&function)) cost.instructions = SAMPLING_SIZE;
    uint64_t size = cost.instructions;
    uint64_t stack_bytes = SaturatingAdd(cost.frame_bytes, cost.deeper_bytes);
    bool swells = size > SMALL_FUNCTION && size * function.getNumUses() > size + MAX_GROWTH;
    // Built-ins have that attribute too, but they did not ask for it.
    bool is_asked_for = function.hasFnAttribute(Attribute::AlwaysInline) &&
                        function.getName().starts_with(USER_PREFIX);
    bool stays = !needed.contains(&function) && !function.use_empty() && !is_asked_for &&
                 stack_bytes <= MAX_STACK_BYTES &&
                 (swells || function.hasFnAttribute(Attribute::NoInline));
    function.removeFnAttr(stays ? Attribute::AlwaysInline : Attribute::NoInline);
    function.addFnAttr(stays ? Attribute::NoInline : Attribute::AlwaysInline);
    return costs[&function] = stays ? Cost{1, 0, stack_bytes} : cost;
  }

 private:
  SetVector<Function *> needed, sampling;
  DenseMap<Function *, Cost> costs;

  Cost cost_if_inlined(Function &function) {
    Cost cost{0, own_stack_bytes(function), 0};
    for (Instruction &instruction : instructions(function)) {
      auto *call = dyn_cast<CallInst>(&instruction);
      Cost part = call ? decide(*call->getCalledFunction()) : Cost();
      cost.instructions += part.instructions;
      cost.frame_bytes = SaturatingAdd(cost.frame_bytes, part.frame_bytes);
      cost.deeper_bytes = std::max(cost.deeper_bytes, part.deeper_bytes);
    }
    return cost;
  }
};

// A kernel may cast any address to a vector's type, and an application may pass any.
void forget_alignment(Function &function) {
  for (Argument &parameter : function.args()) {
    if (!parameter.hasByValAttr()) parameter.removeAttr(Attribute::Alignment);
  }
  for (Instruction &instruction : instructions(function)) {
    if (auto *call = dyn_cast<CallInst>(&instruction)) {
      for (unsigned i = 0; i < call->arg_size(); i++) {
        if (!call->isByValArgument(i)) call->removeParamAttr(i, Attribute::Alignment);
      }
    }
    if (isa<LoadInst, StoreInst>(instruction) && !instruction.isAtomic()) {
      setLoadStoreAlignment(&instruction, Align(1));
    }
  }
}

void describe_places(Function &body) {
  auto limit = [&](unsigned place, uint64_t lowest, uint64_t end) {
    ConstantRange range(APInt(64, lowest), APInt(64, end));
    body.addParamAttr(place, Attribute::get(body.getContext(), Attribute::Range, range));
  };
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    limit(LOCAL_ID + dimension, 0, MAX_GROUP_SIZE);
    limit(LOCAL_SIZE + dimension, 1, MAX_GROUP_SIZE + 1);
  }
  limit(ITEM, 0, MAX_GROUP_SIZE);
}

Function *wrap(Function &kernel, ArrayRef<Param> params) {
  IRBuilder<> builder(kernel.getContext());
  SmallVector<Type *> types(SCRATCH, builder.getInt64Ty());
  types.resize(PLACE_COUNT, builder.getPtrTy());
  append_range(types, kernel.getFunctionType()->params());
  Function *body = Function::Create(FunctionType::get(builder.getVoidTy(), types, false),
                                    GlobalValue::ExternalLinkage, "body." + kernel.getName(),
                                    kernel.getParent());
  describe_places(*body);
  SmallVector<Value *> arguments(make_pointer_range(drop_begin(body->args(), PLACE_COUNT)));
  builder.SetInsertPoint(BasicBlock::Create(kernel.getContext(), "", body));
  CallInst *call = builder.CreateCall(&kernel, arguments);
  builder.CreateRetVoid();
  call->setAttributes(kernel.getAttributes().removeFnAttributes(kernel.getContext()));
  for (auto [parameter, param] : zip(kernel.args(), params)) {
    if (!param.is_by_value() || !parameter.getType()->isPointerTy()) continue;
    // A work-item then needs a copy of the struct only if it writes to it.
    AttrBuilder constant(kernel.getContext());
    constant.addAttribute(Attribute::NoAlias).addAttribute(Attribute::ReadOnly);
    constant.addDereferenceableAttr(param.size);
    constant.addAlignmentAttr(parameter.getParamAlign());
    body->addParamAttrs(PLACE_COUNT + parameter.getArgNo(), constant);
  }
  kernel.setLinkage(GlobalValue::InternalLinkage);
  kernel.removeFnAttr(Attribute::NoInline);
  kernel.addFnAttr(Attribute::AlwaysInline);
  return body;
}

void read_places_from_parameters(const Body &body) {
  for (Instruction &call : make_early_inc_range(instructions(body.function))) {
    if (!is_call_to(call, "__anydev_place")) continue;
    auto place = unsigned(cast<ConstantInt>(call.getOperand(0))->getZExtValue());
    bool is_size = place >= LOCAL_SIZE && place < LOCAL_SIZE + 3;
    size_t required = is_size ? body.kernel->required_group[place - LOCAL_SIZE] : 0;
    Value *parameter = body.function->getArg(place);
    call.replaceAllUsesWith(required ? ConstantInt::get(call.getType(), required) : parameter);
    call.eraseFromParent();
  }
}

} // namespace

std::vector<Body> create_bodies(const Build &build) {
  Module &module = *build.program.module;
  for (Function &function : module) {
    forget_alignment(function);
  }
  run_passes(build, "globaldce,function(lower-expect,sroa)");
  SetVector<Function *> printing = functions_that_reach(
      module, [](const Instruction &instruction) { return is_call_to(instruction, "printf"); });
  Inlining inlining(module);
  std::vector<Body> bodies;
  for (const Kernel &kernel : build.program.kernels) {
    Function *function = module.getFunction(kernel.name);
    inlining.decide(*function);
    bodies.push_back({&kernel, wrap(*function, kernel.params), printing.contains(function)});
  }
  run_passes(build, "always-inline,globaldce");
  for_each(bodies, read_places_from_parameters);
  // Each copy of a barrier, from unrolling a loop, would be another region to compile.
  if (Function *barrier = module.getFunction(BARRIER)) barrier->setCannotDuplicate();
  return bodies;
}

Body copy_for_lone_groups(const Body &body) {
  ValueToValueMapTy copies;
  Function *copy = CloneFunction(body.function, copies);
  IRBuilder<> builder(&*copy->getEntryBlock().getFirstInsertionPt());
  auto replace = [&](unsigned place, Value *value) {
    copy->getArg(place)->replaceAllUsesWith(value);
  };
  for (unsigned d = 0; d < 3; d++) {
    replace(LOCAL_ID + d, builder.getInt64(0));
    replace(LOCAL_SIZE + d, builder.getInt64(1));
    replace(GROUP_ID + d,
            builder.CreateSub(copy->getArg(GLOBAL_ID + d), copy->getArg(GLOBAL_OFFSET + d)));
    replace(GROUP_COUNT + d, copy->getArg(GLOBAL_SIZE + d));
  }
  replace(ITEM, builder.getInt64(0));
  return {body.kernel, copy, body.prints};
}

bool counts_items(const Argument &parameter) {
  return is_contained({GLOBAL_ID, LOCAL_ID, ITEM, LANE}, parameter.getArgNo());
}

bool differs_in_group(const Argument &parameter) {
  return counts_items(parameter) ||
         is_contained({GLOBAL_ID + 1, GLOBAL_ID + 2, LOCAL_ID + 1, LOCAL_ID + 2},
                      int(parameter.getArgNo()));
}
