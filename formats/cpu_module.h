// A module is the shared library that OpenCL C becomes for the CPU. Users save modules, so all of
// this stays as it is under one mark.
#pragma once

#include "anydev/anydev.h"

// In the form of saved.h, the variant is the level of x86-64, counted from 0. The fields are the
// bytes of stack that a work-item needs beyond its thread's, and then, up to the end, the library.
#define MODULE_MARK "anycpu\2"

// The same form, from a compiler that took every launch to start at 0.
#define MODULE_MARK_WITHOUT_OFFSETS "anycpu\1"

// An array of module_kernel, which ends with a NULL name.
#define MODULE_KERNELS "anydev_module_kernels"

// An array of size_t: the bytes of each kernel's local variables. A module need not have it.
#define MODULE_LOCAL_BYTES "anydev_module_local_bytes"

enum { MODULE_MAX_GROUP_SIZE = 1024 }; // its arrays have room for no more work-items

// What a kernel's speed has to do with the size of its work-groups.
enum module_groups {
  MODULE_IGNORES_GROUPS,
  MODULE_NEEDS_GROUPS,      // only the work-items of one group can run as a vector
  MODULE_JOINS_LONE_GROUPS, // so can neighbours that are each a group
};

// The function's user data is a module_scratch. Its local arguments lie in order in one block, and
// the end of that follows its last argument. It fails only if it can obtain no scratch memory.
struct module_kernel {
  const char *name;
  anydev_host_function function;
  const anydev_param *params;
  size_t param_count;
  size_t required_group[3];
  size_t groups; // a module_groups
};

struct module_scratch {
  size_t stack_stride;          // for a module whose work-items have stacks of their own
  char *(*obtain)(size_t size); // whole pages, the thread's until it asks again; NULL on failure
};
