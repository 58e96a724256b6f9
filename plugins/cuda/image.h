// Reading the kernels out of the code that the driver loads. Before CUDA 12.4 it lists none itself.
#pragma once

#include "plugins/common/host.h"

// A kernel as the code declares it.
struct entry {
  char *symbol;
  char *plain_name;   // of a C++ function, if that is enough to tell it from the others; or NULL
  size_t param_count; // may be ANYDEV_UNKNOWN_COUNT
  size_t param_sizes[ANYDEV_MAX_ARGS + 1]; // OpenCL C kernels have a hidden one
  size_t required_block[3];
  bool is_marked; // for an early start
};

// ---- entries.c. `entries` is a buffer of them.

// Returns the new entry, valid until the next is added, or NULL if memory ran out; the
// entries can then only be freed.
struct entry *entries_add(struct buffer *entries, struct slice symbol);
struct entry *entries_find(const struct buffer *entries, const char *symbol);
anydev_status entries_add_plain_names(struct buffer *entries);
void entries_free(struct buffer *entries);

// ---- ptx.c. The text ends with a NUL.

bool is_ptx(const char *text);
anydev_status ptx_read_entries(const char *text, struct buffer *entries);

// Appends the text with its marks for early starts taken away, and so for compute capability 9.0.
void ptx_allow_early_starts(const char *text, struct buffer *changed);

// ---- cubin.c

bool is_cubin(struct slice image);

// The driver is not told an image's size, so it would read past the end of a truncated one.
anydev_status cubin_check(struct slice image);

// Of an image that passed the check. It may leave a kernel's parameters unknown.
anydev_status cubin_read_entries(struct slice image, struct buffer *entries);
