// The one record of a command. A public function checks its arguments and fills this in on its
// stack. The queue then runs it or records it, a trace describes it, and a graph runs its copy.
#pragma once

#include "core/memory/region.h"
#include "core/memory/resource.h"

struct command {
  // Submits it to a queue of the device that it was checked for. The application may have freed its
  // memory by then, so this goes by `regions` and looks up no address.
  anydev_status (*run)(anydev_queue *queue, const struct command *command);

  // For the log and the trace.
  const char *verb;    // NULL for a wait for an event
  const char *subject; // the name of a kernel, or NULL
  size_t amount;       // of work-items or bytes

  // What a recording must keep alive.
  const struct region *regions;
  size_t region_count;
  struct resource *const *resources;
  size_t resource_count;

  // A launch, copy or fill has its operands in `plugin`, where spans are set at least for the
  // device's own memory. Any other command has them in `data`.
  anydev_kernel *kernel; // of a launch
  const void *data;
  size_t data_size;
  anydev_plugin_command plugin;
};

// Whether a plugin's graph could hold the command, with no help from the core.
bool command_suits_plugin(const struct command *command, const anydev_device *device);

// Both take two commands that suit a plugin. If they are alike, only their operands can differ.
bool commands_are_alike(const struct command *left, const struct command *right);
bool alike_commands_differ(const struct command *left, const struct command *right);
