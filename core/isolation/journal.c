#include "core/isolation/journal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "core/common/locks.h"

enum { FIRST_CAPACITY = 16, UNTRACKED_CAPACITY = 512 };

void journal_init(struct journal *journal, const _Atomic uint64_t *reported, bool is_tracked) {
  *journal = (struct journal){reported, is_tracked, .lock = OS_MUTEX_INIT(RANK_JOURNAL)};
}

void journal_free(struct journal *journal) {
  free(journal->labels);
}

// ---- Under the lock

static struct label *label_of(const struct journal *journal, uint64_t number) {
  return &journal->labels[number & (journal->capacity - 1)];
}

// The worker's count only chooses among our own labels, so it orders nothing.
static uint64_t count_unfinished(struct journal *journal) {
  uint64_t reported = atomic_load_explicit(journal->reported, memory_order_relaxed);
  if (reported <= journal->submitted) journal->finished = MAX(journal->finished, reported);
  return journal->submitted - journal->finished;
}

static bool make_room(struct journal *journal) {
  if (journal->submitted - journal->finished < journal->capacity) return true;
  if (!journal->is_tracked && journal->capacity == UNTRACKED_CAPACITY) return true;
  if (count_unfinished(journal) < journal->capacity) return true;
  size_t capacity = MAX(2 * journal->capacity, FIRST_CAPACITY);
  struct label *labels = malloc(capacity * sizeof *labels);
  if (!labels) return false;
  for (uint64_t number = journal->finished + 1; number <= journal->submitted; number++) {
    labels[number & (capacity - 1)] = *label_of(journal, number);
  }
  free(journal->labels);
  journal->labels = labels;
  journal->capacity = capacity;
  return true;
}

// ---- Keeping it

bool journal_add(struct journal *journal, const struct label *label) {
  os_lock(&journal->lock);
  bool has_room = make_room(journal);
  if (has_room) *label_of(journal, ++journal->submitted) = *label;
  os_unlock(&journal->lock);
  return has_room;
}

void journal_note_finished(struct journal *journal, uint64_t number) {
  os_lock(&journal->lock);
  journal->finished = MAX(journal->finished, number);
  os_unlock(&journal->lock);
}

bool journal_is_overdue(struct journal *journal, uint64_t now, uint64_t timeout_ns) {
  os_lock(&journal->lock);
  uint64_t oldest = count_unfinished(journal) ? journal->finished + 1 : 0;
  if (oldest != journal->oldest) journal->oldest_since = now;
  journal->oldest = oldest;
  bool is_overdue =
      oldest && !label_of(journal, oldest)->only_waits && now - journal->oldest_since >= timeout_ns;
  os_unlock(&journal->lock);
  return is_overdue;
}

// ---- Suspects

void suspects_add(struct suspects *suspects, const char *text) {
  for (size_t i = 0; i < suspects->count; i++) {
    if (strcmp(suspects->labels[i].text, text) == 0) return;
  }
  if (suspects->count == MAX_SUSPECTS) {
    suspects->are_more = true;
    return;
  }
  struct label *label = &suspects->labels[suspects->count++];
  snprintf(label->text, sizeof label->text, "%s", text);
}

void suspects_print(const struct suspects *suspects, struct buffer *text) {
  for (size_t i = 0; i < suspects->count; i++) {
    buffer_print(text, "%s%s", i ? " or " : "", suspects->labels[i].text);
  }
  if (suspects->are_more) buffer_print(text, " or another command");
}

void journal_name_suspects(struct journal *journal, bool only_first, struct suspects *suspects) {
  os_lock(&journal->lock);
  uint64_t unfinished = count_unfinished(journal);
  suspects->are_more |= unfinished > journal->capacity;
  uint64_t first = journal->submitted - MIN(unfinished, journal->capacity) + 1;
  for (uint64_t number = first; number <= journal->submitted; number++) {
    const struct label *label = label_of(journal, number);
    if (!label->only_waits) suspects_add(suspects, label->text);
    if (only_first) break;
  }
  os_unlock(&journal->lock);
}
