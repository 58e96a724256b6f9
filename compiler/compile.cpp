// The stages of a build, in order.
#include "compiler/compile.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/amd/amd.h"
#include "compiler/back_end.h"
#include "compiler/cpu/cpu.h"
#include "compiler/cuda/cuda.h"
#include "compiler/front_end.h"
#include "compiler/images.h"
#include "compiler/library.h"
#include "compiler/messages.h"
#include "compiler/rules.h"
#include "compiler/vulkan/vulkan.h"

extern "C" {
#include "formats/amd_code.h"
#include "formats/bundle.h"
#include "formats/request.h"
}

using namespace llvm;

namespace {

const ::Target targets[] = {
    {"x86-64", "x86_64-linux-gnu", "x86-64", "", "cpu", 1, generate_for_cpu},
    {"x86-64-v2", "x86_64-linux-gnu", "x86-64-v2", "", "cpu", 2, generate_for_cpu},
    {"x86-64-v3", "x86_64-linux-gnu", "x86-64-v3", "", "cpu", 3, generate_for_cpu},
    {"x86-64-v4", "x86_64-linux-gnu", "x86-64-v4", "", "cpu", 4, generate_for_cpu},
    {"arm64", "aarch64-linux-gnu", "generic", "+neon", "cpu", 0, generate_for_cpu},
    {"ptx", "nvptx64-nvidia-cuda", "sm_50", "+ptx63", "cuda", 0, generate_for_cuda},
    // These start as for another GPU, whose layout is the front end's.
    {"vulkan", "nvptx64-nvidia-cuda", "sm_50", "+ptx63", "vulkan", 0, generate_for_vulkan},
#define FOR_AMD(name, family, is_usual) \
  {name, "nvptx64-nvidia-cuda", "sm_50", "+ptx63", "amd", 0, generate_for_amd, is_usual},
    // clang-format off
    FOR_AMD(AMD_RDNA_2, NULL, true) FOR_AMD(AMD_RDNA_3, NULL, true) FOR_AMD(AMD_RDNA_4, NULL, true)
    AMD_PROCESSORS(FOR_AMD)
    // clang-format on
};

std::vector<StringRef> choose_targets(const compile_job &job) {
  std::vector<StringRef> known;
  std::vector<StringRef> usual = {BUNDLE_SOURCE_TARGET};
  for (const ::Target &target : targets) {
    known.emplace_back(target.name);
    if (target.is_usual) usual.emplace_back(target.name);
  }
  known.emplace_back(BUNDLE_SOURCE_TARGET);
  std::vector<StringRef> chosen;
  for (const char *const *name = job.targets; *name; name++) {
    if (!is_contained(known, *name)) {
      refuse(Twine("there is no target \"") + *name + "\"; there are " + join(known, ", "));
    }
    chosen.emplace_back(*name);
  }
  return chosen.empty() ? usual : chosen;
}

// What clang says about its own target, and about shortcuts that the user allowed,
// would otherwise hold for whatever is inlined beside it.
void make_neutral(Module &module) {
  for (Function &function : module) {
    function.setCallingConv(CallingConv::C);
    for (Attribute attribute : function.getAttributes().getFnAttrs()) {
      if (attribute.isStringAttribute()) function.removeFnAttr(attribute.getKindAsString());
    }
    function.removeFnAttr(Attribute::OptimizeNone);
    for (Instruction &instruction : instructions(function)) {
      if (auto *call = dyn_cast<CallBase>(&instruction)) call->setCallingConv(CallingConv::C);
    }
  }
}

void add_code(const compile_job &job, const Options &options, const Program &parsed,
              const ::Target &target, buffer *bundle) {
  std::unique_ptr<TargetMachine> machine = create_machine(target);
  Program program{CloneModule(*parsed.module), parsed.kernels};
  Module &module = *program.module;
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  std::string library =
      std::string(job.own_folder) + "/" COMPILER_LIBRARY_PREFIX + target.library + ".a";
  link_builtins(module, library);
  make_neutral(module);
  weaken_restrict(module);
  buffer code{};
  target.generate({target, options, program, *machine, library}, &code);
  bundle->failed |= code.failed;
  bundle_add_code(bundle, target.name, buffer_slice(&code));
  buffer_free(&code);
}

void add_kernel(const Kernel &kernel, buffer *bundle) {
  std::vector<bundle_param> params;
  params.reserve(kernel.params.size());
  for (const Param &param : kernel.params) {
    params.push_back({param.name.c_str(), param.type_name.c_str(), param.resolved_type.c_str(),
                      param.kind, param.size, param.alignment});
  }
  bundle_kernel described{kernel.name.c_str(), params.data(), params.size()};
  bundle_add_kernel(bundle, &described);
}

} // namespace

void compile_bundle(const compile_job *job, buffer *bundle) {
  LLVMContext context;
  send_messages_to(job, context);
  std::vector<StringRef> chosen = choose_targets(*job);
  Options options = read_options(job->options);
  std::string source;
  Program program = parse(*job, options, context, source);
  check_program(program);
  lower_image_params(program);
  define_arithmetic(*program.module);

  bundle_begin(bundle, options.for_drivers.c_str());
  for (const Kernel &kernel : program.kernels) {
    add_kernel(kernel, bundle);
  }
  for (const ::Target &target : targets) {
    if (is_contained(chosen, target.name)) add_code(*job, options, program, target, bundle);
  }
  if (is_contained(chosen, BUNDLE_SOURCE_TARGET)) {
    bundle_add_code(bundle, BUNDLE_SOURCE_TARGET, {source.data(), source.size()});
  }
  bundle_end(bundle);
}

// Tidying the functions now spares every program that uses them.
void compile_builtins(const compile_job *job, buffer *bitcode) {
  LLVMContext context;
  send_messages_to(job, context);
  Options options = read_options(job->options);
  std::string source;
  Program program = parse(*job, options, context, source);
  make_neutral(*program.module);
  define_arithmetic(*program.module);
  const ::Target neutral = {"builtins", "nvptx64", "", "", nullptr, 0, nullptr};
  run_passes({neutral, options, program, *create_machine(neutral), ""},
             "always-inline,function(lower-expect,sroa,instsimplify,simplifycfg,loop(loop-rotate,"
             "loop-unroll-full),"
             "instsimplify,early-cse,simplifycfg),globaldce");
  std::string bytes;
  raw_string_ostream stream(bytes);
  WriteBitcodeToFile(*program.module, stream);
  buffer_append(bitcode, bytes.data(), bytes.size());
}
