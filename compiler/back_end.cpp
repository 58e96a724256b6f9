#include "compiler/back_end.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>

#include "compiler/messages.h"

using namespace llvm;

namespace {

// No function of C's library is there for the optimiser to call, or to recognise.
TargetLibraryInfoImpl no_library(const TargetMachine &machine) {
  TargetLibraryInfoImpl library(machine.getTargetTriple());
  library.disableAllFunctions();
  return library;
}

// A literal such as 1ULL has 128 bits in OpenCL C. LLVM would call a library to divide or convert
// those, and only its command line can have it write the code in place.
void expand_wide_arithmetic() {
  for (StringRef name : {"expand-div-rem-bits", "expand-fp-convert-bits"}) {
    cl::getRegisteredOptions().at(name)->addOccurrence(0, name, "64");
  }
}

void dump(const Build &build) {
  const char *folder = getenv("ANYDEV_COMPILER_DUMP");
  if (!folder) return;
  static unsigned count;
  std::error_code error;
  raw_fd_ostream file(
      (Twine(folder) + "/" + Twine(count++) + "-" + build.target.name + ".ll").str(), error);
  if (error) refuse(Twine("cannot write in ") + folder + ": " + error.message());
  build.program.module->print(file, nullptr);
}

// A fault in one of our passes must not become wrong code.
void verify(const Module &module) {
  std::string problems;
  raw_string_ostream stream(problems);
  if (verifyModule(module, &stream)) refuse("this is a fault in anydev's compiler: " + problems);
}

template <class Unit>
void run_on(const Build &build, Unit &unit, StringRef pipeline) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager cycles;
  ModuleAnalysisManager modules;
  PassBuilder builder(&build.machine);
  functions.registerPass([&] { return TargetLibraryAnalysis(no_library(build.machine)); });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(cycles);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, cycles, modules);
  PassManager<Unit> passes;
  if (Error error = builder.parsePassPipeline(passes, pipeline)) refuse(toString(std::move(error)));
  passes.run(unit, std::get<AnalysisManager<Unit> &>(std::tie(functions, modules)));
}

} // namespace

// The linker puts this in place of the start-up of each back end that is left out.
extern "C" void skip_back_end() {}

std::unique_ptr<TargetMachine> create_machine(const ::Target &target) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  expand_wide_arithmetic();
  Triple triple(target.triple);
  std::string error;
  const llvm::Target *known = TargetRegistry::lookupTarget(triple, error);
  if (!known) refuse(error);
  TargetOptions options;
  options.UseInitArray = true;
  return std::unique_ptr<TargetMachine>(
      known->createTargetMachine(triple, target.processor, target.features, options, Reloc::PIC_));
}

void run_passes(const Build &build, StringRef pipeline) {
  Module &module = *build.program.module;
  StripDebugInfo(module);
  dump(build);
  verify(module);
  run_on(build, module, pipeline);
}

void run_passes(const Build &build, Function &function, StringRef pipeline) {
  run_on(build, function, pipeline);
}

SmallString<0> emit_code(const Build &build, CodeGenFileType type) {
  dump(build);
  SmallString<0> code;
  raw_svector_ostream stream(code);
  legacy::PassManager passes;
  passes.add(new TargetLibraryInfoWrapperPass(no_library(build.machine)));
  if (build.machine.addPassesToEmitFile(passes, stream, nullptr, type)) {
    refuse(Twine("LLVM cannot write code for ") + build.target.name);
  }
  passes.run(*build.program.module);
  return code;
}
