#include "core/isolation/helper/progress.h"

#include <stdlib.h>

#include "core/common/locks.h"

struct mark {
  struct mark *next;
  anydev_plugin_event *event;
  void *place;
};

bool progress_is_exact(void) {
  const anydev_plugin *table = worker.table;
  return !table->queue_create || (table->flags & ANYDEV_PLUGIN_DRIVERLESS && table->call);
}

// The application only reads the number, so this orders nothing.
static void note_finished(void *place) {
  atomic_store_explicit(&place_queue(place)->finished, place_number(place), memory_order_relaxed);
}

// ---- By events

// NULL once the queue is closing, and has no more.
static struct mark *await_mark(struct progress *progress) {
  os_lock(&progress->lock);
  while (!progress->first && !progress->is_closing) {
    os_condition_wait(&progress->has_changed, &progress->lock);
  }
  struct mark *mark = progress->first;
  if (mark) progress->first = mark->next;
  if (!progress->first) progress->end = &progress->first;
  os_unlock(&progress->lock);
  return mark;
}

static void *follow_marks(void *progress) {
  for (struct mark *mark; (mark = await_mark(progress));) {
    slot_result(worker.table->event_wait(mark->event, ANYDEV_FOREVER));
    note_finished(mark->place);
    worker.table->event_destroy(mark->event);
    free(mark);
  }
  return NULL;
}

// A command without a mark would seem to run for ever.
static void add_mark(struct progress *progress) {
  struct mark *mark = calloc(1, sizeof *mark);
  if (!progress->has_thread) {
    progress->has_thread = os_thread_start(&progress->thread, 0, follow_marks, progress) == 0;
  }
  if (!mark || !progress->has_thread) worker_give_up("ran out of memory or threads");
  if (slot_result(worker.table->event_record(progress->native, &mark->event)) != ANYDEV_OK) {
    worker_give_up("could not keep track of its commands (%s)", anydev_last_error());
  }
  mark->place = place_of_last(progress);
  os_lock(&progress->lock);
  *progress->end = mark;
  progress->end = &mark->next;
  os_condition_signal(&progress->has_changed);
  os_unlock(&progress->lock);
}

// ---- Either way

void progress_init(struct progress *progress, uint16_t id, anydev_plugin_queue *native) {
  *progress = (struct progress){id, native, .lock = OS_MUTEX_INIT(RANK_JOURNAL),
                                .has_changed = OS_CONDITION_INIT, .end = &progress->first};
}

void progress_close(struct progress *progress) {
  os_lock(&progress->lock);
  progress->is_closing = true;
  os_condition_signal(&progress->has_changed);
  os_unlock(&progress->lock);
  if (progress->has_thread) os_thread_join(progress->thread);
}

void progress_follow_command(struct progress *progress) {
  const anydev_plugin *table = worker.table;
  void *place = place_of_last(progress);
  if (!table->queue_create) {
    note_finished(place);
    return;
  }
  if (progress_is_exact() &&
      table->call(worker.device, progress->native, note_finished, place) == ANYDEV_OK) {
    return;
  }
  if (worker.greeting.has_deadline) add_mark(progress);
}
