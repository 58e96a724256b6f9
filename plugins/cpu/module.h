// A module is the shared library that OpenCL C is compiled into. Users save modules, so all of this
// stays as it is for version 1. runtime.hpp declares the same layouts for the other side.
#ifndef ANYDEV_CPU_MODULE_H
#define ANYDEV_CPU_MODULE_H

#include "common/clc/translate.h"

// Stands before the library in a program's binary.
struct module_header {
  char magic[6];
  uint8_t version;
  uint8_t isa_level;
};

#define MODULE_MAGIC "anycpu"
#define MODULE_SYMBOL "anydev_module_kernels"
enum { MODULE_VERSION = 1 };

// The symbol is an array of these, which ends with a NULL name.
struct module_kernel {
  const char *name;
  anydev_host_function function;
  const anydev_param *params;
  size_t param_count;
  size_t required_group[3];
  size_t sees_groups;
};

// Appends the C++ source of a module.
void module_print(const struct clc_unit *unit, struct buffer *output);

#endif
