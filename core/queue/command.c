#include "core/queue/command.h"

#include <string.h>

bool command_suits_plugin(const struct command *command, const anydev_device *device) {
  for (size_t i = 0; i < command->region_count; i++) {
    if (!region_is_own(&command->regions[i], device)) return false;
  }
  return !command->data;
}

bool commands_are_alike(const struct command *left, const struct command *right) {
  return left->plugin.kind == right->plugin.kind && left->kernel == right->kernel;
}

// Two imports can give one address different handles.
static bool spans_differ(const anydev_plugin_span *left, const anydev_plugin_span *right) {
  return left->address != right->address || left->size != right->size ||
         left->handle != right->handle;
}

static bool args_differ(const anydev_plugin_arg *left, const anydev_plugin_arg *right) {
  if (left->kind != right->kind || left->size != right->size) return true;
  if (left->kind == ANYDEV_ARG_VALUE) return memcmp(left->value, right->value, left->size) != 0;
  return left->value != right->value || spans_differ(&left->memory, &right->memory);
}

static bool launches_differ(const anydev_plugin_launch *left, const anydev_plugin_launch *right) {
  if (left->range.dims != right->range.dims || left->arg_count != right->arg_count) return true;
  for (int i = 0; i < 3; i++) {
    if (left->range.global[i] != right->range.global[i] ||
        left->range.local[i] != right->range.local[i] || left->offset[i] != right->offset[i]) {
      return true;
    }
  }
  for (size_t i = 0; i < left->arg_count; i++) {
    if (args_differ(&left->args[i], &right->args[i])) return true;
  }
  return false;
}

static bool copies_differ(const anydev_plugin_copy *left, const anydev_plugin_copy *right) {
  return spans_differ(&left->to, &right->to) || spans_differ(&left->from, &right->from) ||
         left->to_pitch != right->to_pitch || left->from_pitch != right->from_pitch ||
         left->row_bytes != right->row_bytes || left->rows != right->rows;
}

static bool fills_differ(const anydev_plugin_fill *left, const anydev_plugin_fill *right) {
  return spans_differ(&left->to, &right->to) || left->pattern_size != right->pattern_size ||
         memcmp(left->pattern, right->pattern, left->pattern_size) != 0;
}

bool alike_commands_differ(const struct command *left, const struct command *right) {
  switch (left->plugin.kind) {
    case ANYDEV_PLUGIN_LAUNCH:
      return launches_differ(&left->plugin.as.launch, &right->plugin.as.launch);
    case ANYDEV_PLUGIN_COPY:
      return copies_differ(&left->plugin.as.copy, &right->plugin.as.copy);
    default:
      return fills_differ(&left->plugin.as.fill, &right->plugin.as.fill);
  }
}
