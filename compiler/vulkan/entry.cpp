#include "compiler/vulkan/entry.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/back_end.h"
#include "compiler/calls.h"
#include "compiler/gpu/flat_grids.h"
#include "compiler/gpu/prints.h"
#include "compiler/library.h"
#include "formats/vulkan_block.h"

using namespace llvm;

namespace {

Value *block_field(IRBuilderBase &builder, size_t offset) {
  CallInst *block = create_call(builder, BLOCK, builder.getPtrTy(GLOBAL_SPACE));
  block->setDoesNotAccessMemory();
  return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), block, offset);
}

// ---- Arguments

// A struct or an image is copied out of the block, and the optimiser keeps only what is read.
Value *take_argument(IRBuilder<> &builder, Shader &shader, const Param &param, Argument &argument) {
  size_t word = param.kind == ANYDEV_ARG_LOCAL ? sizeof(uint32_t) : sizeof(uint64_t);
  Align alignment(param.is_by_value() ? param.alignment : word);
  size_t offset = shader.offsets.emplace_back(alignTo(shader.block_bytes, alignment));
  shader.block_bytes = offset + (param.is_by_value() ? param.size : word);
  Type *type = argument.getType();
  if (param.kind == ANYDEV_ARG_LOCAL)
    return builder.CreateIntToPtr(load_from_block(builder, builder.getInt32Ty(), offset), type);
  if (!param.is_by_value() || !type->isPointerTy()) return load_from_block(builder, type, offset);
  return builder.CreateAddrSpaceCast(block_field(builder, offset), type);
}

Function *create_entry(Shader &shader, Function &body) {
  LLVMContext &context = body.getContext();
  Function *entry = Function::Create(FunctionType::get(body.getReturnType(), false),
                                     GlobalValue::ExternalLinkage, "", body.getParent());
  body.setName("");
  body.setLinkage(GlobalValue::InternalLinkage);
  entry->setName("main");
  entry->setConvergent();
  IRBuilder<> builder(end_spare_threads(*entry));
  shader.block_bytes = sizeof(vulkan_block);
  SmallVector<Value *> arguments;
  for (auto [param, argument] : zip(shader.kernel.params, body.args())) {
    arguments.push_back(take_argument(builder, shader, param, argument));
  }
  shader.block_bytes = alignTo(shader.block_bytes, sizeof(uint64_t));
  builder.CreateCall(&body, arguments)
      ->setAttributes(body.getAttributes().removeFnAttributes(context));
  create_call(builder, "__anydev_check_loops", builder.getVoidTy());
  return entry;
}

// ---- What is known before the optimiser runs

bool is_used(Module &module, StringRef name) {
  return !calls_to(module, name).empty();
}

// A lane's number would give its sub-group away.
unsigned count_flat_dims(const Shader &shader) {
  Module &module = *shader.program.module;
  bool has_local_memory = shader.kernel.has_local_params() ||
                          any_of(module.globals(), [](const GlobalVariable &variable) {
                            return variable.getAddressSpace() == LOCAL_SPACE;
                          });
  bool meets = any_of(module, [](const Function &function) {
    StringRef name = function.getName();
    return name.starts_with("__anydev_meet_") ||
           is_contained({"__anydev_shuffle", "__anydev_ballot", "__anydev_sub_group_size"}, name);
  });
  if (shader.kernel.required_group[0] || has_local_memory || meets) return 0;
  return is_used(module, "__anydev_block_y") || is_used(module, "__anydev_block_z") ? 3 : 1;
}

// A call in SPIR-V has no way to copy a struct.
void inline_what_must_be(Module &module) {
  enum { MOST_PARAMETERS = 8 }; // of up to 16 numbers, which SPIR-V counts singly
  for (Function &function : module) {
    bool must = function.hasMetadata("kernel_arg_type") || function.arg_size() > MOST_PARAMETERS ||
                any_of(function.args(), [](const Argument &each) { return each.hasByValAttr(); });
    if (must && !function.isDeclaration()) force_inlining(function);
  }
}

} // namespace

Value *load_from_block(IRBuilderBase &builder, Type *type, size_t offset) {
  LoadInst *load = builder.CreateLoad(type, block_field(builder, offset));
  load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(type->getContext(), {}));
  return load;
}

Shader create_shader(const Build &whole, const Kernel &kernel) {
  auto needed = functions_called_by(*whole.program.module->getFunction(kernel.name));
  ValueToValueMapTy copies;
  auto is_needed = [&](const GlobalValue *value) {
    return !isa<Function>(value) || needed.contains(cast<Function>(value));
  };
  Shader shader(kernel, CloneModule(*whole.program.module, copies, is_needed));
  Build build{whole.target, whole.options, shader.program, whole.machine, whole.library};
  Module &module = *shader.program.module;
  shader.entry = create_entry(shader, *module.getFunction(kernel.name));
  if (shader.block_bytes > VULKAN_MAX_BLOCK_BYTES) shader.lack("room for over 4 KiB of parameters");
  shader.prints = is_used(module, TAKE_PRINT_WORDS);
  link_more_builtins(module, build.library);
  inline_what_must_be(module);
  run_passes(build,
             "globaldce,function(sroa,instsimplify,simplifycfg),always-inline,"
             "function(instsimplify,simplifycfg,dce),globaldce");
  shader.flat_dims = count_flat_dims(shader);
  answer_calls(module, "__anydev_flat_dims", shader.flat_dims);
  if (auto [x, y, z] = kernel.required_group; x) {
    answer_calls(module, "__anydev_group_x", x);
    answer_calls(module, "__anydev_group_y", y);
    answer_calls(module, "__anydev_group_z", z);
  }
  return shader;
}
