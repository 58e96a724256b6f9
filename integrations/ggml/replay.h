// The graphs that a device has seen. One that comes again, as a token's does, is recorded and then
// replayed.
#pragma once

#include "integrations/ggml/work.h"

// A model that is partly on the device has a graph for each part.
enum { MAX_REPLAYS = 256 };

struct replays {
  struct replay {
    const struct work *work;
    const void *first_node; // is only compared
    int node_count;
    uint64_t uid;
    anydev_graph *graph;
  } all[MAX_REPLAYS];
  size_t count; // ever added; the oldest makes room
};

anydev_status replays_submit(struct replays *replays, struct work *work,
                             const struct ggml_cgraph *graph);

// A recording keeps the memory that it names, so call this whenever some is freed.
void replays_forget(struct replays *replays);
