// The operations, grouped by the kernels that do them.
#pragma once

#include "integrations/ggml/work.h"

// A node, with those beside it that its kernel can do too.
struct step {
  const struct ggml_tensor *node;
  // Each may be NULL.
  const struct ggml_tensor *gain, *bias; // that the node is multiplied by, and then added to
  const struct ggml_tensor *gates;       // the weights of a second product, which gates the node
  const struct ggml_tensor *targets;     // the rows of a cache that the node is moved to
  const struct ggml_tensor *result;      // the last of the nodes
};

// Neighbouring steps that a GPU does in one launch. None reads or writes what another writes.
enum { MAX_BAND = 3 };
struct band {
  struct step steps[MAX_BAND];
  size_t count;
};

struct operation {
  bool (*supports)(const struct ggml_tensor *node);
  anydev_status (*submit)(struct work *work, const struct step *step);
  bool takes_gain, takes_bias, takes_gates, takes_targets;
  bool may_overwrite_source; // row for row

  // For an operation that can lead a band. A step by itself goes to `submit`.
  bool (*admits)(const struct work *work, const struct band *band, const struct step *step);
  anydev_status (*submit_band)(struct work *work, const struct band *band);
};

// steps.c
bool is_to_be_computed(const struct ggml_tensor *node);

// ggml may have put a later node where an earlier one's source was. `source` may be NULL.
bool would_spoil(const struct ggml_tensor *result, const struct ggml_tensor *source,
                 bool may_coincide);

bool are_independent(const struct step *one, const struct step *other);

// Starts with the node at `index`, whose operation is given, and leaves that at the step's last.
struct step take_step(const struct work *work, const struct operation *operation,
                      const struct ggml_cgraph *graph, int *index);

// elementwise.c
extern const struct operation formula_operation, gate_operation;
enum formula formula_of(const struct ggml_tensor *node); // or NO_FORMULA
anydev_status submit_formula(const struct work *work, enum formula formula,
                             const float constants[2], struct operand result, struct operand left,
                             struct operand right);

// copies.c
extern const struct operation copy_operation, concat_operation, pad_operation, get_rows_operation,
    set_rows_operation, add_id_operation, im2col_operation;
anydev_status submit_copy(const struct work *work, struct operand result, struct operand source);
anydev_status submit_zeros(const struct work *work, struct operand result);

// rows.c
extern const struct operation sum_operation, norm_operation, sort_operation;

// rope.c
extern const struct operation rope_operation;

// attention.c
extern const struct operation softmax_operation, attention_operation;

// products.c
extern const struct operation product_operation;
bool product_takes_gate(const struct work *work, const struct ggml_tensor *one,
                        const struct ggml_tensor *other, const struct ggml_tensor *gate);

// recurrent.c
extern const struct operation convolution_operation, delta_rule_operation;
