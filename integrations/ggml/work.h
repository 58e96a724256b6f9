// Launching the kernels on ggml's tensors.
#pragma once

#include "integrations/ggml/kernels.h"

enum scratch_use { FOR_INPUTS, FOR_ROUNDED, FOR_ROUTES, FOR_SPANS, SCRATCH_USE_COUNT };

struct work {
  anydev_queue *queue;
  const struct kernels *kernels;
  struct scratch {
    void *data;
    size_t size;
  } scratches[SCRATCH_USE_COUNT];
  // The inputs that the scratch FOR_ROUNDED has, or NULL, and what rounded them.
  const struct ggml_tensor *rounded;
  const struct kernel *rounder;
};

// A kernel gets the start of the allocation, since some drivers take no pointer into one.
struct operand {
  void *data; // NULL if there is no tensor
  layout layout;
};

enum format format_of(const struct ggml_tensor *tensor); // or NO_FORMAT
bool has_floats(const struct ggml_tensor *tensor);       // of any width
bool has_weights(const struct ggml_tensor *tensor);      // in packed rows, of a format for weights
bool has_packed_rows(const struct ggml_tensor *tensor);

// Whether each dimension across its rows is that of `whole`, or 1.
bool repeats_only_single_rows(const struct ggml_tensor *tensor, const struct ggml_tensor *whole);

// `tensor` may be NULL.
struct operand operand_of(const struct ggml_tensor *tensor);

// The same bytes in another shape, for an operand whose elements are all packed.
struct operand operand_reshaped(struct operand packed, const unsigned size[4]);

// Whether every row starts at a multiple of `bytes`.
bool operand_is_aligned(const struct operand *operand, unsigned bytes);

// Packed words that last until the next request for that use.
anydev_status work_get_scratch(struct work *work, enum scratch_use use, enum format format,
                               const unsigned size[4], struct operand *scratch);
void work_free_scratches(struct work *work);

struct teams {
  size_t across, down, deep;
};

// `across` for each row, as own_place expects them.
static inline struct teams teams_for_rows(const struct operand *operand, size_t across) {
  const unsigned *size = operand->layout.size;
  return (struct teams){across, size[1], (size_t)size[2] * size[3]};
}

anydev_status work_launch(const struct work *work, const struct kernel *kernel, struct teams teams,
                          const anydev_arg *args, size_t arg_count);

#define TENSOR(operand) ANYDEV_PTR((operand).data), ANYDEV_VALUE((operand).layout)
#define LAUNCH(work, kernel, teams, ...)                                          \
  work_launch(work, &(work)->kernels->kernel, teams, (anydev_arg[]){__VA_ARGS__}, \
              COUNT_OF(((anydev_arg[]){__VA_ARGS__})))
