// What a card allows a kernel. Its driver would name neither the variable nor its line.
#pragma once

#include "compiler/gpu/card.h"
#include "compiler/program.h"

// Refuses a kernel with too much local memory, private memory or parameters. It counts what the
// source declares, so that the answer does not depend on the optimiser.
void check_limits(const Program &program, const Card &card);

// In its own body, or in what it calls.
bool declares_local_memory(const llvm::Function &kernel);
