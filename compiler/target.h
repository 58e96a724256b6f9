// What the compiler makes code for.
#pragma once

#include <llvm/Target/TargetMachine.h>

#include "compiler/options.h"
#include "compiler/program.h"

struct Target;

// What a target is given. The program is its own to change, and is not optimised yet.
//
// The module has the machine's triple and layout, and every function the C calling convention. Only
// kernels are external, and no function calls one. Built-ins are linked as library.h says.
struct Build {
  const Target &target;
  const Options &options;
  Program &program;
  llvm::TargetMachine &machine;
  std::string library; // the path of the archive of built-in functions
};

struct Target {
  const char *name;
  const char *triple, *processor, *features; // as LLVM knows them
  const char *library;                       // the folder in builtins/
  unsigned x86_level;                        // from 1 to 4, or 0 for another kind of processor

  // Writes what a plugin that names the target loads, into an empty buffer.
  void (*generate)(const Build &build, struct buffer *code);

  bool is_usual = true; // a bundle has it unless targets are named
};
