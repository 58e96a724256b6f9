// LLVM's optimiser and code generators.
#pragma once

#include "compiler/target.h"

std::unique_ptr<llvm::TargetMachine> create_machine(const Target &target);

// One round of combining instructions, for a pipeline.
#define COMBINE "instcombine<no-verify-fixpoint>"

// Runs a pipeline, written as for `opt -passes=`. It first drops the source's lines and checks the
// IR, which it also writes in the folder that ANYDEV_COMPILER_DUMP names.
void run_passes(const Build &build, llvm::StringRef pipeline);

// For a pipeline of function passes.
void run_passes(const Build &build, llvm::Function &function, llvm::StringRef pipeline);

llvm::SmallString<0> emit_code(const Build &build, llvm::CodeGenFileType type);
