#include "core/queue/recording.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "core/memory/memory.h"

enum { LEAST_CHUNK = 4096, ALIGNMENT = _Alignof(max_align_t) };

// Commands point to their own parts, so they cannot move as the recording grows.
struct chunk {
  struct chunk *next;
  size_t size;
  _Alignas(ALIGNMENT) char bytes[];
};

// ---- Copying

static SLOW_PATH bool add_chunk(struct recording *recording, size_t size) {
  struct chunk *chunk = malloc(sizeof *chunk + size);
  if (!chunk) return false;
  *chunk = (struct chunk){recording->chunks, size};
  recording->chunks = chunk;
  recording->room = size;
  return true;
}

// NULL if memory runs out.
static inline void *keep(struct recording *recording, const void *original, size_t size) {
  size_t padded = round_up(size, ALIGNMENT);
  if (UNLIKELY(padded > recording->room) && !add_chunk(recording, MAX(padded, recording->bytes)))
    return NULL;
  char *copy = recording->chunks->bytes + recording->chunks->size - recording->room;
  recording->room -= padded;
  recording->bytes += padded;
  return size ? memcpy(copy, original, size) : copy;
}

static bool keep_args(struct recording *recording, anydev_plugin_launch *launch) {
  anydev_plugin_arg *args = keep(recording, launch->args, launch->arg_count * sizeof *args);
  if (!args) return false;
  for (anydev_plugin_arg *arg = args; arg < args + launch->arg_count; arg++) {
    if (arg->kind != ANYDEV_ARG_VALUE) continue;
    arg->value = keep(recording, arg->value, arg->size);
    if (!arg->value) return false;
  }
  launch->args = args;
  return true;
}

static bool keep_operands(struct recording *recording, struct command *command) {
  if (command->data) {
    command->data = keep(recording, command->data, command->data_size);
    return command->data != NULL;
  }
  if (command->plugin.kind == ANYDEV_PLUGIN_COPY) return true;
  if (command->plugin.kind == ANYDEV_PLUGIN_LAUNCH) {
    return keep_args(recording, &command->plugin.as.launch);
  }
  anydev_plugin_fill *fill = &command->plugin.as.fill;
  fill->pattern = keep(recording, fill->pattern, fill->pattern_size);
  return fill->pattern != NULL;
}

// ---- Holding

static const void **recent_slot(struct recording *recording, const void *object) {
  return &recording->recent[(uintptr_t)object / ALIGNMENT % RECENT_HOLDS];
}

// Lists an object that the caller must then hold. False if memory runs out.
static SLOW_PATH bool list(struct recording *recording, struct buffer *objects, void *object) {
  if (!buffer_try_append(objects, &object, sizeof object)) return false;
  *recent_slot(recording, object) = object;
  return true;
}

static bool hold_what_is_named(struct recording *recording, const struct command *command) {
  for (size_t i = 0; i < command->region_count; i++) {
    struct block *block = command->regions[i].block;
    if (*recent_slot(recording, block) == block) continue;
    if (!list(recording, &recording->blocks, block)) return false;
    memory_hold(block);
  }
  for (size_t i = 0; i < command->resource_count; i++) {
    struct resource *resource = command->resources[i];
    if (*recent_slot(recording, resource) == resource) continue;
    if (!list(recording, &recording->resources, resource)) return false;
    resource_retain(resource);
  }
  return true;
}

// ---- Recordings

struct recording *recording_create(size_t expected_bytes) {
  struct recording *recording = calloc(1, sizeof *recording);
  if (recording && add_chunk(recording, MAX(expected_bytes, LEAST_CHUNK))) return recording;
  free(recording);
  return NULL;
}

bool recording_add(struct recording *recording, const struct command *command) {
  struct command *copy = keep(recording, command, sizeof *command);
  if (!copy) return false;
  copy->regions = keep(recording, command->regions, command->region_count * sizeof(struct region));
  copy->resources = NULL;
  copy->resource_count = 0;
  struct buffer *commands = &recording->commands;
  if (!copy->regions || !keep_operands(recording, copy) ||
      !hold_what_is_named(recording, command) || !buffer_reserve(commands, sizeof(void *))) {
    return false;
  }
  BUFFER_ITEMS(commands, struct command *)[recording_count(recording)] = copy;
  buffer_set_size(commands, commands->size + sizeof(void *));
  return true;
}

void recording_destroy(struct recording *recording) {
  if (!recording) return;
  BUFFER_FOR_EACH (void *, block, &recording->blocks) {
    memory_drop_hold(*block);
  }
  BUFFER_FOR_EACH (void *, resource, &recording->resources) {
    resource_release(*resource);
  }
  for (struct chunk *chunk = recording->chunks, *next; chunk; chunk = next) {
    next = chunk->next;
    free(chunk);
  }
  buffer_free(&recording->commands);
  buffer_free(&recording->blocks);
  buffer_free(&recording->resources);
  free(recording);
}
