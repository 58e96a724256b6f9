// One command of a graph, in the driver's terms.
#pragma once

#include "plugins/cuda/backend.h"

// It starts as all zero.
struct node {
  anydev_plugin_command_kind kind;
  union {
    cu_grid grid;
    cu_copy copy;
    struct narrow_fill fill;
  } as;
  struct buffer params; // the grid's: their addresses, and then their values
  cu_node handle;       // once it is added to a graph
  bool starts_early;    // see formats/cuda_code.h
  bool is_stale;        // the executable graph has yet to be patched
};

// Makes the node say what the command does. UNSUPPORTED if one node cannot.
anydev_status node_describe(struct node *node, const anydev_plugin_device *device,
                            const anydev_plugin_command *command);
void node_free(struct node *node);

// These give the driver what the node says now. `previous` may be NULL.
anydev_status node_add(struct node *node, const anydev_plugin_device *device, cu_graph graph,
                       const struct node *previous);
anydev_status node_submit(const struct node *node, anydev_plugin_queue *queue);

// The same, for a caller that has made the device's context current.
cu_result node_patch(const struct node *node, const anydev_plugin_device *device,
                     cu_executable executable);
