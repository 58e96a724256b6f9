// The kernels of one device.
#pragma once

#include "integrations/ggml/ggml_headers.h"
#include "integrations/ggml/kernels/shared.h"

#define EACH_PLAIN_KERNEL(X) \
  X(add_picked)              \
  X(attend)                  \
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

struct kernels {
  anydev_program *program;
  bool are_for_processors;
  size_t lanes; // in a team
#define DECLARE(name) anydev_kernel *name;
  EACH_PLAIN_KERNEL(DECLARE)
#undef DECLARE
  anydev_kernel *matvec[I32]; // for each format of weights
};

anydev_status kernels_load(anydev_device *device, struct kernels *kernels);
void kernels_unload(struct kernels *kernels);
