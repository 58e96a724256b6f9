// Copies of commands, in order, with a hold on all that they name. The caller does any locking.
#pragma once

#include "base/buffer.h"
#include "core/queue/command.h"

enum { RECENT_HOLDS = 64 };

struct recording {
  struct buffer commands; // of pointers into the chunks
  struct buffer blocks, resources;

  // Most commands name what others did. Remembering some of that saves holding it again.
  const void *recent[RECENT_HOLDS];

  struct chunk *chunks; // the newest first
  size_t room;          // left in that one
  size_t bytes;         // taken from all of them
};

// `expected_bytes` are those of a similar recording, or 0. NULL if memory runs out.
struct recording *recording_create(size_t expected_bytes);

// It may release memory and programs, so the caller holds no lock of a queue's.
void recording_destroy(struct recording *recording);

// The command names no plain memory. False if memory runs out, and then it is not recorded.
bool recording_add(struct recording *recording, const struct command *command);

static inline size_t recording_count(const struct recording *recording) {
  return BUFFER_COUNT(&recording->commands, const struct command *);
}

static inline const struct command *recording_command(const struct recording *recording,
                                                      size_t index) {
  return BUFFER_ITEMS(&recording->commands, const struct command *)[index];
}
