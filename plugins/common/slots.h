// The slots that every shipped plugin fills. The function for one is named after the plugin and
// the slot, as cuda_alloc is, and its contract is in anydev/plugin.h.
#pragma once

#include "plugins/common/host.h"

#define USUAL_SLOTS(X, plugin) \
  X(plugin, enumerate)         \
  X(plugin, open)              \
  X(plugin, close)             \
  X(plugin, alloc)             \
  X(plugin, free)              \
  X(plugin, copy)              \
  X(plugin, sync)              \
  X(plugin, fill)              \
  X(plugin, queue_create)      \
  X(plugin, queue_destroy)     \
  X(plugin, queue_wait_event)  \
  X(plugin, event_record)      \
  X(plugin, event_destroy)     \
  X(plugin, event_wait)        \
  X(plugin, event_elapsed)     \
  X(plugin, program_create)    \
  X(plugin, program_destroy)   \
  X(plugin, program_binary)    \
  X(plugin, launch)            \
  X(plugin, native_device)     \
  X(plugin, native_run)        \
  X(plugin, import_memory)     \
  X(plugin, import_queue)

#define DECLARE_SLOT(plugin, slot) PLUGIN_SLOT(slot) plugin##_##slot;
#define DECLARE_USUAL_SLOTS(plugin) USUAL_SLOTS(DECLARE_SLOT, plugin)

// Starts the plugin's table.
#define FILL_SLOT(plugin, slot) .slot = plugin##_##slot,
#define FILL_USUAL_SLOTS(plugin) USUAL_SLOTS(FILL_SLOT, plugin) ANYDEV_PLUGIN_HEADER

// For those that have graphs of their own.
#define DECLARE_GRAPH_SLOTS(plugin)   \
  DECLARE_SLOT(plugin, graph_create)  \
  DECLARE_SLOT(plugin, graph_destroy) \
  DECLARE_SLOT(plugin, graph_update)  \
  DECLARE_SLOT(plugin, graph_launch)
#define FILL_GRAPH_SLOTS(plugin)                                                  \
  .graph_create = plugin##_graph_create, .graph_destroy = plugin##_graph_destroy, \
  .graph_update = plugin##_graph_update, .graph_launch = plugin##_graph_launch
