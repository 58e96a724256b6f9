// A bundle: one program, compiled for several targets. It is what the compiler makes, whether for
// `anydev compile` or for one device at run time.
#pragma once

#include "anydev/anydev.h"
#include "base/buffer.h"

// The target whose code is OpenCL C with its includes in place, for drivers that compile it.
#define BUNDLE_SOURCE_TARGET "source"

struct bundle_param {
  const char *name;
  const char *type_name;     // as it was written, such as "real*"
  const char *resolved_type; // without typedefs or qualifiers, such as "float4*" or "struct point"
  anydev_arg_kind kind;
  size_t size;      // of a value, or else of what it points to, which is 0 for void
  size_t alignment; // likewise, but at least 1
};

struct bundle_kernel {
  const char *name;
  const struct bundle_param *params;
  size_t param_count;
};

// Between these two, add kernels and code in any order to `file`, which starts empty. `options`
// are those that a driver needs to build the source.
void bundle_begin(struct buffer *file, const char *options);
void bundle_end(struct buffer *file);

void bundle_add_kernel(struct buffer *file, const struct bundle_kernel *kernel);

// `code` is what a plugin that names this target takes as ANYDEV_FORMAT_NATIVE.
void bundle_add_code(struct buffer *file, const char *target, struct slice code);

// ---- Reading. Every result points into the file.

struct bundle {
  const char *options;
  struct slice records;
};

// Whether the file claims to be one.
bool is_bundle(struct slice file);

// Checks the whole file. Returns NULL, or what is wrong, to follow the words "the bundle".
const char *bundle_open(struct slice file, struct bundle *bundle);

// Each takes the next of its kind off `rest`, which starts as an open bundle's `records`, and
// returns false if there is none. The kernel's parameters are stored in `params`.
bool bundle_next_kernel(struct slice *rest, struct bundle_kernel *kernel,
                        struct bundle_param params[ANYDEV_MAX_ARGS]);
bool bundle_next_code(struct slice *rest, const char **target, struct slice *code);

// Empty if the bundle has none for that target.
struct slice bundle_find_code(const struct bundle *bundle, const char *target);
