// Making the shared library of formats/cpu_module.h.
#pragma once

#include "compiler/cpu/entry.h"

void add_tables(llvm::Module &module, llvm::ArrayRef<Entry> entries);

// Writes it in the form that the plugin loads.
void write_module(const Build &build, struct buffer *code);
