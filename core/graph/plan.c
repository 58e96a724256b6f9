#include "core/graph/plan.h"

#include <stdlib.h>

#include "core/common/error.h"
#include "core/common/log.h"

// ---- Lifetime

static void destroy(struct deferred *deferred) {
  struct plan *plan = CONTAINER_OF(deferred, struct plan, resource.deferred);
  BUFFER_FOR_EACH (struct part, part, &plan->parts) {
    CALL_VOID_SLOT(plan->resource.device, graph_destroy, part->native);
  }
  buffer_free(&plan->parts);
  recording_destroy(plan->recording);
  free(plan);
}

struct plan *plan_create(anydev_device *device, struct recording *recording) {
  struct plan *plan = malloc(sizeof *plan);
  if (!plan) return NULL;
  *plan = (struct plan){.recording = recording};
  resource_init(&plan->resource, device, destroy);
  return plan;
}

// Unless the plugin has graphs of it, submitted work does not use the plan itself.
void plan_release(struct plan *plan) {
  if (!resource_drop(&plan->resource)) return;
  if (plan->parts.size || device_is_detached(plan->resource.device)) {
    timeline_defer(plan->resource.device, &plan->resource.deferred, destroy);
  } else {
    destroy(&plan->resource.deferred);
  }
}

// ---- Building

static bool succeeded(anydev_device *device, anydev_status status) {
  if (status == ANYDEV_OK) return true;
  if (plugin_declined(status)) return false;
  char *saved = error_save();
  device_fail(device, status);
  log_message(ANYDEV_LOG_INFO, "a graph does without the driver's help: %s", anydev_last_error());
  error_restore(saved, ANYDEV_OK);
  return false;
}

// Offers the plugin a run of commands that suit it, until it has taken or passed over each.
static void offer(struct plan *plan, const anydev_plugin_command *const *commands, size_t first,
                  size_t end) {
  anydev_device *device = plan->resource.device;
  while (first < end && buffer_reserve(&plan->parts, sizeof(struct part))) {
    struct part part = {.first = first};
    if (!succeeded(device, CALL_SLOT(device, graph_create, device->native, commands + first,
                                     end - first, &part.count, &part.native))) {
      return;
    }
    if (part.count) buffer_append(&plan->parts, &part, sizeof part);
    first += part.count + 1;
  }
}

void plan_build(struct plan *plan) {
  const anydev_device *device = plan->resource.device;
  size_t count = recording_count(plan->recording);
  if (!count || !device->table->graph_create || !device_has_queues(device)) return;
  const anydev_plugin_command **commands = malloc(count * sizeof(void *));
  for (size_t first = 0, i = 0; commands && i <= count; i++) {
    const struct command *command = i < count ? recording_command(plan->recording, i) : NULL;
    if (command && command_suits_plugin(command, device)) {
      commands[i] = &command->plugin;
      continue;
    }
    offer(plan, commands, first, i);
    first = i + 1;
  }
  free(commands);
}

// ---- Patching

// The plugin would be offered the same runs, of the same kinds and kernels.
static bool have_one_shape(const struct plan *plan, const struct plan *earlier) {
  size_t count = recording_count(plan->recording);
  if (count != recording_count(earlier->recording)) return false;
  for (size_t i = 0; i < count; i++) {
    const struct command *now = recording_command(plan->recording, i);
    const struct command *before = recording_command(earlier->recording, i);
    bool suits = command_suits_plugin(now, plan->resource.device);
    if (suits != command_suits_plugin(before, plan->resource.device)) return false;
    if (suits && !commands_are_alike(now, before)) return false;
  }
  return true;
}

static bool patch(const struct plan *plan, const struct plan *earlier, const struct part *part) {
  anydev_device *device = plan->resource.device;
  for (size_t i = 0; i < part->count; i++) {
    const struct command *now = recording_command(plan->recording, part->first + i);
    if (alike_commands_differ(now, recording_command(earlier->recording, part->first + i)) &&
        !succeeded(device, CALL_SLOT(device, graph_update, part->native, i, &now->plugin))) {
      return false;
    }
  }
  return true;
}

bool plan_inherit(struct plan *plan, struct plan *earlier) {
  if (!earlier->parts.size || !have_one_shape(plan, earlier)) return false;
  BUFFER_FOR_EACH (struct part, part, &earlier->parts) {
    if (!patch(plan, earlier, part)) return false;
  }
  plan->parts = earlier->parts;
  earlier->parts = (struct buffer){0};
  return true;
}
