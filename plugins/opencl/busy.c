#include "plugins/opencl/busy.h"

#include <stdlib.h>
#include <string.h>

struct range {
  size_t start, end;
  uint64_t last_use, last_write; // tickets
};

// Ranges that overlap are merged, so any number of commands on one allocation make one range.
struct busy {
  const anydev_plugin_queue *queue;
  struct range *ranges; // in order, and disjoint
  size_t count, capacity;
  struct busy *next;
};

static size_t count_ending_by(const struct busy *busy, size_t start) {
  size_t low = 0;
  for (size_t high = busy->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (busy->ranges[middle].end <= start) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static bool has_ended(const struct busy *busy, const struct range *range) {
  return range->last_use <= atomic_load(&busy->queue->finished);
}

// ---- Other queues

static anydev_status follow(anydev_plugin_queue *queue, const struct busy *other,
                            const struct range *use) {
  uint64_t ticket = 0;
  for (size_t i = count_ending_by(other, use->start);
       i < other->count && other->ranges[i].start < use->end; i++) {
    uint64_t rival = use->last_write ? other->ranges[i].last_use : other->ranges[i].last_write;
    if (ticket < rival) ticket = rival;
  }
  return order_after(queue, other->queue, ticket);
}

// ---- Its own queue

static anydev_status make_room(struct busy *busy) {
  if (busy->count < busy->capacity) return ANYDEV_OK;
  size_t kept = 0;
  for (size_t i = 0; i < busy->count; i++) {
    if (!has_ended(busy, &busy->ranges[i])) busy->ranges[kept++] = busy->ranges[i];
  }
  busy->count = kept;
  if (kept < busy->capacity / 2) return ANYDEV_OK;
  size_t capacity = busy->capacity ? 2 * busy->capacity : 4;
  struct range *grown = realloc(busy->ranges, capacity * sizeof *grown);
  if (!grown) return fail_no_memory();
  busy->ranges = grown;
  busy->capacity = capacity;
  return ANYDEV_OK;
}

static anydev_status note(struct busy *busy, const struct range *use) {
  TRY(make_room(busy));
  struct range merged = *use;
  size_t first = count_ending_by(busy, use->start);
  size_t after = first;
  for (; after < busy->count && busy->ranges[after].start < use->end; after++) {
    const struct range *old = &busy->ranges[after];
    if (has_ended(busy, old)) continue;
    if (merged.start > old->start) merged.start = old->start;
    if (merged.end < old->end) merged.end = old->end;
    if (merged.last_write < old->last_write) merged.last_write = old->last_write;
  }
  if (after != first + 1) {
    memmove(&busy->ranges[first + 1], &busy->ranges[after], (busy->count - after) * sizeof merged);
  }
  busy->count = busy->count + 1 - (after - first);
  busy->ranges[first] = merged;
  return ANYDEV_OK;
}

anydev_status busy_claim(struct busy **list, anydev_plugin_queue *queue, size_t start, size_t end,
                         bool writes) {
  struct range use = {start, end, queue->ticket, writes ? queue->ticket : 0};
  struct busy *own = NULL;
  for (struct busy *busy = *list; busy; busy = busy->next) {
    if (busy->queue == queue) {
      own = busy;
    } else {
      TRY(follow(queue, busy, &use));
    }
  }
  if (!own) {
    own = malloc(sizeof *own);
    if (!own) return fail_no_memory();
    *own = (struct busy){.queue = queue, .next = *list};
    *list = own;
  }
  return note(own, &use);
}

void busy_free(struct busy *list) {
  for (struct busy *next; list; list = next) {
    next = list->next;
    free(list->ranges);
    free(list);
  }
}
