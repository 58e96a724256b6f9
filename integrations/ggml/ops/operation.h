// The operations, grouped by the kernels that do them.
#pragma once

#include "integrations/ggml/work.h"

// A node, with any multiplication and addition that follow it and that its kernel can do too.
struct step {
  const struct ggml_tensor *node;
  const struct ggml_tensor *gain, *bias; // or NULL
  const struct ggml_tensor *result;      // the last of those nodes
};

struct operation {
  bool (*supports)(const struct ggml_tensor *node);
  anydev_status (*submit)(struct work *work, const struct step *step);
  bool takes_gain, takes_bias;
  bool may_overwrite_source; // row for row
};

// elementwise.c
extern const struct operation formula_operation, gate_operation;
anydev_status submit_formula(const struct work *work, enum formula formula,
                             const float constants[2], struct operand result, struct operand left,
                             struct operand right);

// copies.c
extern const struct operation copy_operation, concat_operation, pad_operation, get_rows_operation,
    set_rows_operation, add_id_operation, im2col_operation;
anydev_status submit_copy(const struct work *work, struct operand result, struct operand source);
anydev_status submit_zeros(const struct work *work, struct operand result);

// rows.c
extern const struct operation sum_operation, norm_operation, sort_operation, rope_operation;

// attention.c
extern const struct operation softmax_operation, attention_operation;

// products.c
extern const struct operation product_operation;

// recurrent.c
extern const struct operation convolution_operation, delta_rule_operation;
