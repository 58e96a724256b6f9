// Reading the kernels out of the code that the driver loads. Before CUDA 12.4 it lists none itself.
#ifndef ANYDEV_PLUGINS_CUDA_IMAGE_H
#define ANYDEV_PLUGINS_CUDA_IMAGE_H

#include "plugins/common/host.h"

struct bytes {
  const char *data;
  size_t size;
};

// A kernel as the code declares it.
struct entry {
  char *symbol;
  char *plain_name;   // of a C++ function, if that is enough to tell it from the others; or NULL
  size_t param_count; // may be ANYDEV_UNKNOWN_COUNT
  size_t param_sizes[ANYDEV_MAX_ARGS + 1]; // OpenCL C kernels have a hidden one
  size_t required_block[3];
};

// It starts zeroed.
struct entries {
  struct entry *items;
  size_t count;
};

// ---- symbol.c

// Returns the new entry, valid until the next is added, or NULL if memory ran out.
struct entry *entries_add(struct entries *entries, struct bytes symbol);
struct entry *entries_find(const struct entries *entries, const char *symbol);
anydev_status entries_add_plain_names(struct entries *entries);
void entries_free(struct entries *entries);

// ---- ptx.c. The text ends with a NUL.

bool is_ptx(const char *text);
anydev_status ptx_read_entries(const char *text, struct entries *entries);

// ---- cubin.c

bool is_cubin(struct bytes image);

// The driver is not told an image's size, so it would read past the end of a truncated one.
anydev_status cubin_check(struct bytes image);

// Of an image that passed the check. It may leave a kernel's parameters unknown.
anydev_status cubin_read_entries(struct bytes image, struct entries *entries);

#endif
