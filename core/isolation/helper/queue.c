#include "core/isolation/helper/queue.h"

#include <stdlib.h>

#include "base/os/clock.h"
#include "base/wire.h"
#include "core/common/locks.h"

struct event {
  anydev_plugin_event *native; // NULL for one that was born finished
  uint64_t host_time_ns;       // for such an event
  struct failure failure;      // its queue's, when it was recorded
};

static struct queue queues[MAX_QUEUES];

struct queue *queue_of(const struct job *job) {
  return &queues[job->queue];
}

static bool has_queues(void) {
  return worker.table->queue_create != NULL;
}

// ---- Failures

void queue_keep_failure(struct queue *queue, anydev_status status) {
  if (status == ANYDEV_OK) return;
  os_lock(&queue->lock);
  failure_keep(&queue->failure, status);
  os_unlock(&queue->lock);
}

static void sync_in_plugin(struct queue *queue) {
  os_lock(&queue->sync_lock);
  queue_keep_failure(queue, slot_result(worker.table->sync(worker.device, queue->native)));
  os_unlock(&queue->sync_lock);
}

anydev_status serve_sync(struct job *job) {
  struct queue *queue = queue_of(job);
  if (has_queues()) sync_in_plugin(queue);
  os_lock(&queue->lock);
  anydev_status status = failure_report(&queue->failure);
  failure_clear(&queue->failure);
  os_unlock(&queue->lock);
  return status;
}

// ---- Queues

anydev_status serve_queue_create(struct job *job) {
  struct queue *queue = queue_of(job);
  *queue =
      (struct queue){.sync_lock = OS_MUTEX_INIT(RANK_SYNC), .lock = OS_MUTEX_INIT(RANK_FAILURES)};
  if (has_queues()) {
    unsigned flags = *TAKE(&job->operands, uint32_t);
    TRY(slot_result(worker.table->queue_create(worker.device, flags, &queue->native)));
  }
  progress_init(&queue->progress, job->queue, queue->native);
  return ANYDEV_OK;
}

// Keeping track of progress may have left something in the queue.
anydev_status serve_queue_destroy(struct job *job) {
  struct queue *queue = queue_of(job);
  if (has_queues()) sync_in_plugin(queue);
  progress_close(&queue->progress);
  if (has_queues()) worker.table->queue_destroy(queue->native);
  BUFFER_FOR_EACH (void *, event, &queue->events) {
    free(*event);
  }
  buffer_free(&queue->events);
  failure_clear(&queue->failure);
  return ANYDEV_OK;
}

// A plugin without queues takes one command at a time, and a sync after each.
anydev_status queue_serve_command(struct job *job, operation_server *submit) {
  static os_mutex serial_lock = OS_MUTEX_INIT(RANK_MIRROR);
  struct queue *queue = queue_of(job);
  queue->progress.count++;
  if (!has_queues()) os_lock(&serial_lock);
  anydev_status status = submit(job);
  if (!has_queues()) {
    char *saved = error_save();
    sync_in_plugin(queue);
    error_restore(saved, ANYDEV_OK);
    os_unlock(&serial_lock);
  }
  progress_follow_command(&queue->progress);
  return status;
}

static bool has_been_called(void *place) {
  return atomic_load(&place_queue(place)->call_made) == place_number(place);
}

static void call_application(void *place) {
  struct shared_queue *shared = place_queue(place);
  atomic_store(&shared->call_due, place_number(place));
  os_bell_ring(&shared->for_application);
  os_bell_wait(&shared->for_worker, 0, has_been_called, place);
}

anydev_status serve_call(struct job *job) {
  const struct queue *queue = queue_of(job);
  if (!has_queues()) return fail(ANYDEV_ERROR_UNSUPPORTED, "the plugin has no queues");
  return OPTIONAL_SLOT(call, worker.device, queue->native, call_application,
                       place_of_last(&queue->progress));
}

// ---- Events

// Ids are given out in order, and then used again.
static struct event *find_event(struct queue *queue, uint32_t id) {
  os_lock(&queue->lock);
  while (BUFFER_COUNT(&queue->events, void *) <= id) {
    void *created = calloc(1, sizeof(struct event));
    if (!created || !buffer_try_append(&queue->events, &created, sizeof created)) {
      worker_give_up("ran out of memory");
    }
  }
  struct event *event = BUFFER_ITEMS(&queue->events, void *)[id];
  os_unlock(&queue->lock);
  return event;
}

static struct event *event_named(const struct event_name *name) {
  return find_event(&queues[name->queue], name->id);
}

// The application has the event already, so if the plugin cannot make one, this waits instead.
anydev_status serve_event_record(struct job *job) {
  struct queue *queue = queue_of(job);
  struct event *event = find_event(queue, *TAKE(&job->operands, uint32_t));
  *event = (struct event){0};
  if (has_queues() &&
      slot_result(worker.table->event_record(queue->native, &event->native)) != ANYDEV_OK) {
    event->native = NULL;
    sync_in_plugin(queue);
  }
  if (!event->native) event->host_time_ns = os_now_ns();
  os_lock(&queue->lock);
  failure_keep(&event->failure, failure_report(&queue->failure));
  os_unlock(&queue->lock);
  return ANYDEV_OK;
}

anydev_status serve_event_destroy(struct job *job) {
  struct event *event = find_event(queue_of(job), *TAKE(&job->operands, uint32_t));
  if (event->native) worker.table->event_destroy(event->native);
  failure_clear(&event->failure);
  return ANYDEV_OK;
}

anydev_status serve_event_wait(struct job *job) {
  const struct event_wait_operands *wait = TAKE(&job->operands, struct event_wait_operands);
  const struct event *event = event_named(&wait->event);
  anydev_status status =
      event->native ? worker.table->event_wait(event->native, wait->timeout_ns) : ANYDEV_OK;
  if (status == ANYDEV_ERROR_TIMEOUT) return fail(status, "%s", "");
  TRY(slot_result(status));
  return failure_report(&event->failure);
}

anydev_status serve_event_elapsed(struct job *job) {
  const struct event_name *names = operand_take(&job->operands, 2 * sizeof *names);
  const struct event *start = event_named(&names[0]);
  const struct event *end = event_named(&names[1]);
  int64_t nanoseconds = (int64_t)(end->host_time_ns - start->host_time_ns);
  if (has_queues()) {
    if (!start->native || !end->native) {
      return fail(ANYDEV_ERROR_BACKEND, "the driver could not record one of the events");
    }
    TRY(slot_result(worker.table->event_elapsed(start->native, end->native, &nanoseconds)));
  }
  wire_put_number(job->results, (uint64_t)nanoseconds);
  return ANYDEV_OK;
}

// The core passes the event's failure on to the queue.
anydev_status serve_wait_event(struct job *job) {
  anydev_plugin_event *event = event_named(TAKE(&job->operands, struct event_name))->native;
  if (!event) return ANYDEV_OK;
  if (slot_result(worker.table->queue_wait_event(queue_of(job)->native, event)) != ANYDEV_OK) {
    slot_result(worker.table->event_wait(event, ANYDEV_FOREVER));
  }
  return ANYDEV_OK;
}
