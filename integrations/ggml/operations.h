// Turning ggml's graphs into launches.
#pragma once

#include "integrations/ggml/work.h"

bool operations_support(const struct ggml_tensor *node);

// UNSUPPORTED, and a message in ggml's log, at the first node that is not supported.
anydev_status operations_submit(struct work *work, const struct ggml_cgraph *graph);
