// The commands of a queue that may not have finished. The application keeps it, so that it can tell
// what a dead worker was doing, and see that one command is taking too long.
#pragma once

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/os/lock.h"

struct label {
  char text[63];   // such as "a copy"
  bool only_waits; // for another queue or for the application, and so has no deadline
};

struct journal {
  const _Atomic uint64_t *reported; // the worker's count of finished commands
  bool is_tracked;                  // the worker does keep that count

  os_mutex lock;         // guards the rest
  struct label *labels;  // a ring, by number; unless it is tracked, the oldest are overwritten
  size_t capacity;       // a power of two
  uint64_t submitted;    // the number of the last command
  uint64_t finished;     // as far as is known
  uint64_t oldest;       // the first unfinished command, at the last look
  uint64_t oldest_since; // the first look at which it was
};

void journal_init(struct journal *journal, const _Atomic uint64_t *reported, bool is_tracked);
void journal_free(struct journal *journal);

// False if memory runs out.
bool journal_add(struct journal *journal, const struct label *label);
void journal_note_finished(struct journal *journal, uint64_t number);

// Whether one command has been the first unfinished one for that long. Call it regularly.
bool journal_is_overdue(struct journal *journal, uint64_t now, uint64_t timeout_ns);

// The different things that may have been running.
enum { MAX_SUSPECTS = 4 };
struct suspects {
  struct label labels[MAX_SUSPECTS];
  size_t count;
  bool are_more;
};

void suspects_add(struct suspects *suspects, const char *text);
void suspects_print(const struct suspects *suspects, struct buffer *text);

// Adds the unfinished commands, or only the first of them.
void journal_name_suspects(struct journal *journal, bool only_first, struct suspects *suspects);
