// An isolated device's launches, fills, copies and graphs.
#pragma once

#include "core/isolation/queue.h"

// For memory that the worker can reach. A copy of one row cannot be declined, so it does not wait
// for the plugin's result.
anydev_status submit_copy(anydev_plugin_queue *queue, const anydev_plugin_copy *copy);
anydev_status submit_image_copy(anydev_plugin_queue *queue, const anydev_plugin_image_copy *copy);

anydev_status proxy_launch(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                           anydev_plugin_kernel *kernel, const anydev_range *range,
                           const anydev_plugin_arg *args, size_t arg_count);
anydev_status proxy_launch_offset(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                                  const anydev_plugin_launch *launch);
anydev_status proxy_fill(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                         const anydev_plugin_span *to, const void *pattern, size_t pattern_size);

anydev_status proxy_graph_create(anydev_plugin_device *proxy,
                                 const anydev_plugin_command *const *commands, size_t count,
                                 size_t *taken, anydev_plugin_graph **graph);
void proxy_graph_destroy(anydev_plugin_graph *graph);
anydev_status proxy_graph_update(anydev_plugin_graph *graph, size_t index,
                                 const anydev_plugin_command *command);
anydev_status proxy_graph_launch(anydev_plugin_queue *queue, anydev_plugin_graph *graph);
