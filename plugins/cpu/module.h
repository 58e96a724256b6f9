// A module is the shared library that OpenCL C is compiled into. Users save modules, so all of this
// stays as it is under one mark. runtime.hpp declares the same layouts for the other side.
#pragma once

#include "plugins/common/host.h"

// A saved module's variant is a level of isa.h. Its fields are the bytes of stack that are enough
// for any of its kernels, and then, up to the end, the library.
#define MODULE_MARK "anycpu\1"
#define MODULE_SYMBOL "anydev_module_kernels"

// The symbol is an array of these, which ends with a NULL name.
struct module_kernel {
  const char *name;
  anydev_host_function function;
  const anydev_param *params;
  size_t param_count;
  size_t required_group[3];
  size_t sees_groups;
};

// The user data of its kernels, which gives work-items that meet at barriers room for their stacks
// or variables. A kernel fails only if there is none to be had.
struct module_stacks {
  size_t stride;
  char *(*obtain)(size_t size); // the calling thread's, until it asks again; NULL on failure
};

// Returns the stacks for a module that was saved with this size (stacks.c).
struct module_stacks module_stacks_for(size_t stack_bytes);

// The bytes of `local` variables in a kernel of this library (local_memory.c).
size_t module_local_bytes(struct slice library, const char *kernel);

struct module_source {
  const anydev_plugin_host *host;
  bool may_split; // kernels at their barriers

  struct buffer text;
  const char *contraction; // the compiler's option
  bool has_split;
};

// Fills in the rest of a source, zeroed until then, with a module's C++. Free its text even if this
// fails.
anydev_status module_translate(const anydev_plugin_source *source, struct module_source *module);

// runtime.hpp, embedded by the build.
extern const char cpu_runtime[];
