#include "core/queue/fence.h"

#include "core/queue/event.h"
#include "core/queue/sync.h"

// ---- Under the lock of the device's queues

static anydev_event *mark_of(struct list *node) {
  return CONTAINER_OF(node, anydev_event, mark_link);
}

static void add_mark(struct device_queues *queues, anydev_event *event, uint64_t epoch) {
  event->mark_epoch = epoch;
  list_append(&queues->marks, &event->mark_link);
}

static void settle(const anydev_device *device, uint64_t epoch) {
  struct device_queues *queues = queues_of(device);
  assert(os_holds_lock(&queues->lock) && epoch <= timeline_epoch(timeline_of(device)));
  if (epoch > queues->fence_epoch) queues->fence_epoch = epoch;
  if (epoch <= timeline_settled(timeline_of(device))) return;
  atomic_store_explicit(&timeline_of(device)->settled, epoch, memory_order_release);
}

// Returns whether the fence has been passed. `done` collects marks to release without the lock.
static bool poll_fence(const anydev_device *device, struct list *done) {
  struct device_queues *queues = queues_of(device);
  for (struct list *node = queues->marks.next, *next; node != &queues->marks; node = next) {
    next = node->next;
    if (mark_of(node)->mark_epoch > queues->fence_epoch) continue;
    if (!event_poll(mark_of(node))) return false;
    list_remove(node);
    list_append(done, node);
  }
  settle(device, queues->fence_epoch);
  return true;
}

static bool place_fence(const anydev_device *device) {
  struct device_queues *queues = queues_of(device);
  uint64_t epoch = timeline_epoch(timeline_of(device));
  if (epoch == queues->fence_epoch) return false;
  LIST_FOR_EACH (node, &queues->all) {
    anydev_queue *queue = CONTAINER_OF(node, anydev_queue, link);
    if (queue_is_idle(queue)) continue;
    // A queue that is being submitted to may be blocked in its driver. The next look tries again.
    anydev_event *event = event_try_record_mark(queue);
    if (!event) return false;
    add_mark(queues, event, epoch);
  }
  queues->fence_epoch = epoch;
  return true;
}

// ---- What the timeline asks for

static void poll_queues(anydev_device *device) {
  struct device_queues *queues = queues_of(device);
  struct list done;
  list_init(&done);
  os_lock(&queues->lock);
  if (poll_fence(device, &done) && place_fence(device)) poll_fence(device, &done);
  os_unlock(&queues->lock);
  for (struct list *node; (node = list_pop(&done));) {
    event_release(mark_of(node));
  }
}

// Returns a reference to an unfinished mark that holds `epoch` back, or settles it and gives NULL.
static anydev_event *find_blocking_mark(const anydev_device *device, uint64_t epoch) {
  struct device_queues *queues = queues_of(device);
  anydev_event *found = NULL;
  os_lock(&queues->lock);
  // From the back, since waiting for a queue's last mark also finishes its earlier ones.
  for (struct list *node = queues->marks.previous; !found && node != &queues->marks;
       node = node->previous) {
    anydev_event *mark = mark_of(node);
    if (mark->mark_epoch <= epoch && !event_is_complete(mark)) found = event_retain(mark);
  }
  if (!found) settle(device, epoch);
  os_unlock(&queues->lock);
  return found;
}

static void wait_for_queues(anydev_device *device) {
  uint64_t epoch = timeline_epoch(timeline_of(device));
  for (anydev_queue *queue = NULL; queues_next(device, &queue);) {
    queue_finish(queue, KEEP_FAILURE);
  }
  for (anydev_event *mark; (mark = find_blocking_mark(device, epoch));) {
    event_finish(mark, ANYDEV_FOREVER);
    event_release(mark);
  }
}

static bool outlast_submissions(anydev_device *device, uint64_t *last_serial) {
  bool has_seen_all = true;
  for (anydev_queue *queue = NULL; queues_next(device, &queue);) {
    if (!has_seen_all || queue->serial <= *last_serial) continue;
    has_seen_all = os_try_lock(queue->lock);
    if (!has_seen_all) continue;
    os_unlock(queue->lock);
    *last_serial = queue->serial;
  }
  return has_seen_all;
}

const struct timeline_ops fence_ops = {poll_queues, wait_for_queues, outlast_submissions,
                                       queue_drop_mention};

void fence_add_foreign_work(anydev_device *device, anydev_queue *queue) {
  assert(queue->device != device);
  struct device_queues *queues = queues_of(device);
  char *saved = error_save();
  anydev_event *event;
  if (event_record(queue, &event) == ANYDEV_OK) {
    os_lock(&queues->lock);
    add_mark(queues, event, timeline_bump(device));
    os_unlock(&queues->lock);
    timeline_advance(device);
  } else {
    queue_finish(queue, KEEP_FAILURE);
  }
  error_restore(saved, ANYDEV_OK);
}
