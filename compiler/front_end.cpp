#include "compiler/front_end.h"

#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/clang_faults.h"
#include "compiler/includes.h"
#include "compiler/messages.h"
#include "compiler/signatures.h"

// The build embeds opencl-c-base.h and builtins/matrix.h.
extern "C" const char clang_base_header[], matrix_header[];

using namespace clang;

namespace {

// A folder that does not exist, for the files that we hold in memory.
#define OWN_FILES "/<anydev>"

const char *const fixed_arguments[] = {
    // Of clang's targets, this one has OpenCL's layout of types and no opaque types of its own.
    "-triple=nvptx64",
    "-U__NVPTX__",
    "-U__PTX__",
    "-faddress-space-map-mangling=no",
    "-xcl",
    "-finclude-default-header",
    "-fdeclare-opencl-builtins",
    "-internal-isystem",
    OWN_FILES,
    "-D__OPENCL_VERSION__=300",
    "-D__IMAGE_SUPPORT__",
    "-O2",
    // Kernels take it for granted that any pointer may be cast, and that copying an unset value
    // does no harm.
    "-relaxed-aliasing",
    "-no-enable-noundef-analysis",
    "-debug-info-kind=line-tables-only",
    "-fdebug-compilation-dir=.",
    "-ferror-limit",
    "20",
    "-fno-builtin",
    // No other file can define what is only `inline` here, as C99 would have it.
    "-fgnu89-inline",
};

// clang's NAN is not a constant expression, as it must be.
const char header_corrections[] = "#undef NAN\n#define NAN __builtin_nanf(\"\")\n";

// Drivers are built on versions of clang that only warned of these.
const char *const tolerances[] = {"-Wno-error=implicit-int", "-Wno-error=int-conversion",
                                  "-Wno-error=incompatible-pointer-types"};

const char *const extensions[] = {
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "cl_khr_subgroups",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
};

const char *const features_after_version_1[] = {
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
    "cl_ext_float_atomics",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
};

std::vector<std::string> arguments_for(const Options &options) {
  std::vector<std::string> arguments(std::begin(fixed_arguments), std::end(fixed_arguments));
  if (!options.fails_on_warnings) llvm::append_range(arguments, tolerances);
  std::vector<std::string> names(std::begin(extensions), std::end(extensions));
  if (!options.is_version_1) llvm::append_range(names, features_after_version_1);
  arguments.push_back("-cl-ext=-all,+" + llvm::join(names, ",+"));
  for (const std::string &name : names) {
    arguments.push_back("-D" + name); // clang keeps some to later versions than drivers do
  }
  llvm::append_range(arguments, options.for_clang);
  arguments.emplace_back("-I.");
  return arguments;
}

// clang offers these choices only to its own targets. Its `long double`, which a literal such as
// 1.5L has, would need a library for arithmetic in 128 bits.
struct Adjusted : TargetInfo {
  static void apply(TargetInfo &target) {
    static LangASMap numbers;
    numbers[unsigned(LangAS::opencl_global)] = GLOBAL_SPACE;
    numbers[unsigned(LangAS::opencl_constant)] = GLOBAL_SPACE;
    numbers[unsigned(LangAS::opencl_local)] = LOCAL_SPACE;
    target.*&Adjusted::AddrSpaceMap = &numbers;
    target.LongDoubleFormat = &target.getDoubleFormat();
    target.LongDoubleWidth = target.LongDoubleAlign = 64;
  }
};

struct Parse : ASTFrontendAction {
  const compile_job &job;
  llvm::LLVMContext &context;
  std::string &whole_source;
  CodeGenerator *generator = nullptr;
  Program program;

  Parse(const compile_job &given, llvm::LLVMContext &shared, std::string &whole)
      : job(given), context(shared), whole_source(whole) {}

 protected:
  bool BeginSourceFileAction(CompilerInstance &clang) override {
    Adjusted::apply(clang.getTarget());
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &clang, StringRef) override {
    follow_includes(clang.getPreprocessor(), job, whole_source);
    std::unique_ptr<CodeGenerator> created(CreateLLVMCodeGen(clang, "program", context));
    generator = created.get();
    return avoid_clang_faults(std::move(created));
  }

  // Once the file has ended, clang can no longer print an error.
  void ExecuteAction() override {
    ASTFrontendAction::ExecuteAction();
    CompilerInstance &clang = getCompilerInstance();
    if (clang.getDiagnostics().hasErrorOccurred()) return;
    program.kernels = read_signatures(clang.getASTContext());
    program.module = std::unique_ptr<llvm::Module>(generator->ReleaseModule());
  }
};

// Text that has no path has no folder either, so its includes are sought by -I first.
void give_files(const compile_job &job, CompilerInstance &clang) {
  auto give = [&](StringRef path, const Twine &text) {
    clang.getPreprocessorOpts().addRemappedFile(
        path, llvm::MemoryBuffer::getMemBufferCopy(text.str(), path).release());
  };
  const char *path = job.path ? job.path : OWN_FILES "/source";
  give(path,
       (job.path ? "" : "#line 1 \"<source>\"\n") + StringRef(job.source.start, job.source.length));
  give(OWN_FILES "/opencl-c-base.h", Twine(clang_base_header) + header_corrections + matrix_header);
  clang.getFrontendOpts().Inputs = {FrontendInputFile(path, Language::OpenCL)};
}

// clang writes a line in pieces, and may crash at any point.
struct Log : llvm::raw_ostream {
  Log() : raw_ostream(/*unbuffered=*/true) {}

 private:
  void write_impl(const char *text, size_t size) override {
    print_message({text, size});
  }
  uint64_t current_pos() const override {
    return 0;
  }
};

} // namespace

Program parse(const compile_job &job, const Options &options, llvm::LLVMContext &context,
              std::string &whole_source) {
  std::vector<std::string> arguments = arguments_for(options);
  auto words = llvm::map_to_vector(arguments, [](const std::string &word) { return word.c_str(); });
  Log log;
  CompilerInstance clang;
  clang.createVirtualFileSystem();
  clang.createDiagnostics(new TextDiagnosticPrinter(log, clang.getDiagnosticOpts()));
  if (!CompilerInvocation::CreateFromArgs(clang.getInvocation(), words, clang.getDiagnostics())) {
    give_up();
  }
  // Again, now that it has the options for warnings.
  clang.createDiagnostics(new TextDiagnosticPrinter(log, clang.getDiagnosticOpts()));
  clang.setVerboseOutputStream(llvm::nulls());
  clang.getFrontendOpts().DisableFree = true;
  give_files(job, clang);
  Parse action(job, context, whole_source);
  if (!clang.ExecuteAction(action)) give_up();
  return std::move(action.program);
}
