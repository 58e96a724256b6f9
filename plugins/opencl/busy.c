#include "plugins/opencl/busy.h"

#include <stdlib.h>

struct range {
  size_t start, end;
  uint64_t last_use, last_write; // tickets
};

// Ranges that overlap are merged, so any number of commands on one allocation make one range.
struct busy {
  const anydev_plugin_queue *queue;
  struct buffer ranges; // in order, and disjoint
  struct busy *next;
};

#define RANGES(busy) BUFFER_ITEMS(&(busy)->ranges, struct range)
#define RANGE_COUNT(busy) BUFFER_COUNT(&(busy)->ranges, struct range)

static size_t count_ending_by(const struct busy *busy, size_t start) {
  size_t low = 0;
  for (size_t high = RANGE_COUNT(busy); low < high;) {
    size_t middle = low + (high - low) / 2;
    if (RANGES(busy)[middle].end <= start) {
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
       i < RANGE_COUNT(other) && RANGES(other)[i].start < use->end; i++) {
    const struct range *range = &RANGES(other)[i];
    ticket = MAX(ticket, use->last_write ? range->last_use : range->last_write);
  }
  return order_after(queue, other->queue, ticket);
}

// ---- Its own queue

// A full list drops what has ended, and is then left at least half empty.
static anydev_status make_room(struct busy *busy) {
  if (buffer_room(&busy->ranges) >= sizeof(struct range)) return ANYDEV_OK;
  size_t kept = 0;
  BUFFER_FOR_EACH (struct range, range, &busy->ranges) {
    if (!has_ended(busy, range)) RANGES(busy)[kept++] = *range;
  }
  if (busy->ranges.size) buffer_set_size(&busy->ranges, kept * sizeof(struct range));
  return buffer_reserve(&busy->ranges, (kept + 1) * sizeof(struct range)) ? ANYDEV_OK
                                                                          : fail_no_memory();
}

static anydev_status note(struct busy *busy, const struct range *use) {
  TRY(make_room(busy));
  struct range merged = *use;
  size_t first = count_ending_by(busy, use->start);
  size_t after = first;
  for (; after < RANGE_COUNT(busy) && RANGES(busy)[after].start < use->end; after++) {
    const struct range *old = &RANGES(busy)[after];
    if (has_ended(busy, old)) continue;
    merged.start = MIN(merged.start, old->start);
    merged.end = MAX(merged.end, old->end);
    merged.last_write = MAX(merged.last_write, old->last_write);
  }
  size_t offset = first * sizeof merged;
  if (after == first) buffer_insert(&busy->ranges, offset, sizeof merged);
  if (after > first + 1) buffer_remove(&busy->ranges, offset, (after - first - 1) * sizeof merged);
  RANGES(busy)[first] = merged;
  return ANYDEV_OK;
}

anydev_status busy_claim(struct busy **list, anydev_plugin_queue *queue, size_t start, size_t end,
                         bool writes) {
  assert(os_holds_lock(&queue->device->lock));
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
    buffer_free(&list->ranges);
    free(list);
  }
}
