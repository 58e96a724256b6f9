// From a program to PTX, which NVIDIA's driver compiles for its card.
#include "compiler/cuda/cuda.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/OptBisect.h>

#include "compiler/back_end.h"
#include "compiler/calls.h"
#include "compiler/cuda/early_start.h"
#include "compiler/cuda/null_pointers.h"
#include "compiler/cuda/ptxas_faults.h"
#include "compiler/cuda/wide_products.h"
#include "compiler/gpu/entries.h"
#include "compiler/gpu/limits.h"
#include "compiler/printf.h"
#include "formats/grid_geometry.h"

extern "C" {
#include "formats/cuda_code.h"
}

using namespace llvm;

namespace {

// A thread has 512 KiB, with its spills and calls.
constexpr Card NVIDIA{"CUDA",
                      "; an argument can have more",
                      48 << 10,
                      500 << 10,
                      sizeof(grid_geometry),
                      "llvm.nvvm.read.ptx.sreg.laneid",
                      "llvm.nvvm.read.ptx.sreg.ctaid.y",
                      "llvm.nvvm.read.ptx.sreg.ctaid.z"};

void mark_as_kernel(const GridEntry &entry) {
  entry.function->setCallingConv(CallingConv::PTX_Kernel);
  if (auto [x, y, z] = entry.kernel->required_group; x) {
    entry.function->addFnAttr("nvvm.reqntid", utostr(x) + "," + utostr(y) + "," + utostr(z));
  }
}

// ---- printf

constexpr size_t MAX_PRINTED_VALUES = 32;

// The driver's vprintf takes the values in a struct.
void call_vprintf(CallInst &call) {
  Function &function = *call.getFunction();
  auto values = to_vector_of<Value *>(drop_begin(call.args()));
  auto types = map_to_vector(values, [](Value *value) { return value->getType(); });
  StructType *type = StructType::get(call.getContext(), types);
  IRBuilder<> builder(&function.getEntryBlock().front());
  AllocaInst *packed = builder.CreateAlloca(type);
  packed->setAlignment(Align(sizeof(double)));
  builder.SetInsertPoint(&call);
  for (auto [i, value] : enumerate(values)) {
    builder.CreateStore(value, builder.CreateStructGEP(type, packed, unsigned(i)));
  }
  FunctionCallee print = function.getParent()->getOrInsertFunction(
      "vprintf", call.getType(), packed->getType(), packed->getType());
  call.replaceAllUsesWith(builder.CreateCall(print, {call.getArgOperand(0), packed}));
  call.eraseFromParent();
}

// ---- prefetch

// LLVM has this instruction only for the newest cards, though all have it.
void lower_prefetches(Function &function) {
  for (Instruction &call : make_early_inc_range(instructions(function))) {
    if (!is_call_to_family(call, "llvm.prefetch")) continue;
    IRBuilder<> builder(&call);
    Value *address = builder.CreatePtrToInt(call.getOperand(0), builder.getInt64Ty());
    auto *type = FunctionType::get(builder.getVoidTy(), {address->getType()}, false);
    builder.CreateCall(
        InlineAsm::get(type, "prefetch.global.L2 [$0];", "l", /*hasSideEffects=*/true), address);
    call.eraseFromParent();
  }
}

// ---- Initial values

bool has_triples(Type *type) {
  if (auto *vector = dyn_cast<FixedVectorType>(type)) return vector->getNumElements() == 3;
  return any_of(type->subtypes(), has_triples);
}

// LLVM writes a vector of three without its padding, which moves whatever follows it.
Constant *with_triples_padded(Constant *value) {
  Type *type = value->getType();
  if (!has_triples(type) || (type->isAggregateType() && !value->getAggregateElement(0U)))
    return value;
  SmallVector<Constant *> parts;
  while (Constant *part = value->getAggregateElement(unsigned(parts.size()))) {
    parts.push_back(with_triples_padded(part));
  }
  if (auto *record = dyn_cast<StructType>(type))
    return ConstantStruct::getAnon(parts, record->isPacked());
  if (type->isArrayTy())
    return ConstantArray::get(ArrayType::get(parts[0]->getType(), parts.size()), parts);
  parts.push_back(Constant::getNullValue(type->getScalarType()));
  return ConstantVector::get(parts);
}

// ---- The oldest card that suits a program

bool computes_in_half(const Instruction &instruction) {
  return isa<BinaryOperator, IntrinsicInst>(instruction) &&
         instruction.getType()->getScalarType()->isHalfTy();
}

bool updates_double(const Instruction &instruction) {
  return isa<AtomicRMWInst>(instruction) && instruction.getType()->isDoubleTy();
}

bool multiplies_bytes(const Instruction &instruction) {
  return is_call_to_family(instruction, "llvm.nvvm.idp4a");
}

constexpr StringRef TENSOR_CORE_CALLS = "llvm.nvvm.wmma";

bool uses_tensor_cores(const Instruction &instruction) {
  return is_call_to_family(instruction, TENSOR_CORE_CALLS);
}

// Newest first. The plugin claims each of these features from the same generation on.
const struct {
  const char *processor;
  bool (*is_needed_by)(const Instruction &);
} generations[] = {{"sm_70", uses_tensor_cores},
                   {"sm_61", multiplies_bytes},
                   {"sm_60", updates_double},
                   {"sm_53", computes_in_half}};

::Target oldest_target(const Build &build) {
  ::Target target = build.target;
  for (const auto &generation : generations) {
    if (functions_that_reach(*build.program.module, generation.is_needed_by).empty()) continue;
    target.processor = generation.processor;
    break;
  }
  return target;
}

// ---- The result

// clang marks every call as convergent, which keeps even a read of a thread's id inside its loop.
void free_pure_calls(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (call && call->getCalledFunction()->isSpeculatable()) call->setNotConvergent();
  }
}

// LLVM 22 does not know that a whole warp must make these calls together.
void keep_warps_together(Module &module) {
  for (Function &function : module) {
    if (function.getName().starts_with(TENSOR_CORE_CALLS)) function.setConvergent();
  }
}

// This pass of LLVM 22 derives one address from another as if a 32-bit index could not wrap.
struct WithoutStrengthReduction : OptPassGate {
  bool isEnabled() const override {
    return true;
  }
  bool shouldRunPass(StringRef pass, StringRef /*function*/) const override {
    return pass != "slsr";
  }
};

std::string emit_ptx(const Build &build) {
  Module &module = *build.program.module;
  for (GlobalVariable &variable : module.globals()) {
    if (!variable.hasInitializer() || isa<UndefValue>(variable.getInitializer())) continue;
    variable.replaceInitializer(with_triples_padded(variable.getInitializer()));
  }
  narrow_wide_products(module);
  give_loops_one_entry(build);
  mark_early_starts(module);
  for_each(module, lower_prefetches);
  OptPassGate &usual = module.getContext().getOptPassGate();
  WithoutStrengthReduction gate;
  module.getContext().setOptPassGate(gate);
  SmallString<0> ptx = emit_code(build, CodeGenFileType::AssemblyFile);
  module.getContext().setOptPassGate(usual);
  return replace_risky_instructions(ptx);
}

void write_code(ArrayRef<GridEntry> entries, StringRef ptx, buffer *code) {
  buffer kernels{};
  for (const GridEntry &entry : entries) {
    const Kernel &kernel = *entry.kernel;
    auto params = map_to_vector(kernel.params, [](const Param &param) {
      return anydev_param{param.kind, 0, param.type_name.c_str(), 0};
    });
    std::string symbol = entry_symbol(kernel);
    auto [x, y, z] = kernel.required_group;
    cuda_kernel described{kernel.name.c_str(), symbol.c_str(), params.size(),
                          params.data(),       {x, y, z},      entry.flat_dims};
    cuda_code_write_kernel(&described, &kernels);
  }
  cuda_code parts{{}, {ptx.begin(), ptx.size()}, buffer_slice(&kernels), 0};
  cuda_code_write(&parts, code);
  code->failed |= kernels.failed;
  buffer_free(&kernels);
}

} // namespace

void generate_for_cuda(const Build &given, buffer *code) {
  Module &module = *given.program.module;
  ::Target target = oldest_target(given);
  std::unique_ptr<TargetMachine> machine = create_machine(target);
  Build build{target, given.options, given.program, *machine, given.library};
  check_limits(build.program, NVIDIA);
  lower_printf(module, MAX_PRINTED_VALUES);
  for (CallInst *call : calls_to(module, "printf")) {
    call_vprintf(*call);
  }
  bool names_local_null = make_local_null_zero(module);
  keep_warps_together(module);
  std::vector<GridEntry> entries = create_entries(build, NVIDIA);
  for_each(entries, mark_as_kernel);
  relax_denormals(build);
  for (Function &function : module) {
    free_pure_calls(function);
    // A switch could become a table of local addresses, which PTX cannot initialise.
    function.addFnAttr("no-jump-tables", "true");
  }
  run_passes(build, "default<O3>");
  if (names_local_null) keep_local_memory_off_zero(module);
  write_code(entries, emit_ptx(build), code);
}
