// Putting a graph's nodes in a better order, before ggml finds room for their results.
#pragma once

#include "integrations/ggml/ggml_headers.h"

// Makes neighbours of the products that have the same inputs, so that one launch can do them.
void order_gather_siblings(struct ggml_cgraph *graph);
