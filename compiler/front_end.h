// From OpenCL C to LLVM's IR, through clang. The result is unoptimised, and suits every target.
#pragma once

#include "compiler/job.h"
#include "compiler/options.h"
#include "compiler/program.h"

// `whole_source` gets the source with its includes in place.
Program parse(const compile_job &job, const Options &options, llvm::LLVMContext &context,
              std::string &whole_source);
