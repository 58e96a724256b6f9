// The compiler proper, as the helper's main program sees it. It runs once, in a process of its own.
#pragma once

#include "compiler/job.h"

#ifdef __cplusplus
extern "C" {
#endif

// Writes a bundle into an empty buffer. It returns only if it succeeds.
void compile_bundle(const struct compile_job *job, struct buffer *bundle);

// Writes LLVM's bitcode for one file of built-in functions, which is a step in building anydev.
void compile_builtins(const struct compile_job *job, struct buffer *bitcode);

#ifdef __cplusplus
}
#endif
