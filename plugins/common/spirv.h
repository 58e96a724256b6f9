// What the kernels of a SPIR-V module take. Drivers do not say, and Intel's takes a value of any
// size without complaint.
#pragma once

#include "plugins/common/host.h"

// A zeroed module has no kernels.
struct spirv_module {
  uint32_t *words; // an aligned copy
  size_t word_count;
  struct spirv_id *ids;
  uint32_t id_bound;
};

// Checks the module's outline, but not its code. Free it even if this fails.
anydev_status spirv_read(const void *data, size_t size, struct spirv_module *module);
void spirv_free(struct spirv_module *module);

// Whether its kernels can learn nothing of a launch but their global ids, and share no local
// memory. False for a zeroed module.
bool spirv_sees_only_global_ids(const struct spirv_module *module);

struct spirv_signature {
  size_t count;
  anydev_param params[ANYDEV_MAX_ARGS];
  const char *names[ANYDEV_MAX_ARGS]; // in the module; NULL where it has none
  char type_names[2048];
};

// False if there is no such kernel, or its parameters cannot be made out.
bool spirv_find_kernel(const struct spirv_module *module, const char *name,
                       struct spirv_signature *signature);
