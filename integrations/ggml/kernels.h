// The kernels of one device.
#pragma once

#include "integrations/ggml/ggml_headers.h"
#include "integrations/ggml/kernels/shared.h"

#define EACH_PLAIN_KERNEL(X) \
  X(add_picked)              \
  X(attend)                  \
  X(convolve_channels)       \
  X(delta_rule)              \
  X(find_routes)             \
  X(map)                     \
  X(matmul)                  \
  X(move_rows)               \
  X(normalise)               \
  X(rope)                    \
  X(round_inputs)            \
  X(softmax)                 \
  X(sort_indices)            \
  X(sum_rows)                \
  X(unfold)

struct kernel {
  anydev_kernel *handle; // or NULL
  size_t lanes;          // in a team
};

struct kernels {
  anydev_program *program, *matrix_program;
  bool are_for_processors;
  size_t compute_units;
  unsigned matrix_stages; // 1 or 2
  const char *misfit;     // the name of a kernel that is needed, but passes the device's limits
#define DECLARE(name) struct kernel name;
  EACH_PLAIN_KERNEL(DECLARE)
#undef DECLARE
  struct kernel matvec[I32]; // for each format of weights

  // Only a processor has these, and the second only if it multiplies bytes faster than floats.
  struct kernel attend_strips, byte_matmul;

  // Only a GPU has these.
  struct kernel attend_halves, join_spans, rope_and_cache, siblings[I32];

  // Only a device with tensor cores has these, and not for every format.
  struct kernel halve_inputs, attend_tiles, matrix_matmul[I32];
  struct kernel matmul_wide; // for F16, where there is room for it
};

// Whether it is anydev's own route to the processor, under any name.
bool is_cpu_backend(anydev_device *device);

anydev_status kernels_load(anydev_device *device, struct kernels *kernels);
void kernels_unload(struct kernels *kernels);
