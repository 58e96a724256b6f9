// Knowing how far each queue has got, with no event for each command. The commands that matter take
// tickets from one count for the device. A queue learns what has ended when the core waits for it.
#include <stdlib.h>

#include "plugins/opencl/opencl.h"

// What one queue must wait for on another, and has waited for. Only the thread that is submitting
// to the first touches it.
struct wait {
  uint64_t needed, enqueued;
};

// ---- Queues

anydev_plugin_queue *order_add_queue(anydev_plugin_device *device, cl_command_queue handle) {
  os_lock(&device->lock);
  anydev_plugin_queue *queue = device->queues;
  while (queue && queue->handle) {
    queue = queue->next;
  }
  if (!queue && (queue = calloc(1, sizeof *queue))) {
    queue->device = device;
    queue->next = device->queues;
    queue->index = queue->next ? queue->next->index + 1 : 0;
    device->queues = queue;
  }
  if (queue) queue->handle = handle;
  os_unlock(&device->lock);
  return queue;
}

void order_remove_queue(anydev_plugin_queue *queue) {
  buffer_free(&queue->waits);
  queue->has_waits_due = false;
  atomic_store(&queue->failure, CL_SUCCESS);
  order_note_finished(queue, queue->ticket);
  os_lock(&queue->device->lock);
  queue->handle = NULL;
  os_unlock(&queue->device->lock);
}

void order_close(anydev_plugin_device *device) {
  for (anydev_plugin_queue *queue = device->queues, *next; queue; queue = next) {
    next = queue->next;
    free(queue);
  }
}

// ---- Tickets

void order_begin(anydev_plugin_queue *queue) {
  assert(os_holds_lock(&queue->device->lock));
  assert(atomic_load(&queue->submitted) == queue->ticket); // order_end followed the last one
  queue->ticket = ++queue->device->last_ticket;
}

void order_end(anydev_plugin_queue *queue) {
  anydev_plugin_device *device = queue->device;
  os_lock(&device->lock);
  // Pairs with the loads in a sync and in an event's record, which then cover the command.
  atomic_store_explicit(&queue->submitted, queue->ticket, memory_order_release);
  os_condition_broadcast(&device->has_submitted);
  os_unlock(&device->lock);
}

void order_note_finished(anydev_plugin_queue *queue, uint64_t ticket) {
  uint64_t known = atomic_load(&queue->finished);
  while (known < ticket && !atomic_compare_exchange_weak(&queue->finished, &known, ticket)) {
  }
}

bool order_has_finished(const anydev_plugin_device *device, uint64_t ticket) {
  assert(os_holds_lock(&device->lock));
  for (const anydev_plugin_queue *queue = device->queues; queue; queue = queue->next) {
    uint64_t finished = atomic_load(&queue->finished);
    if (finished < ticket && finished < queue->ticket) return false;
  }
  return true;
}

// ---- Making one queue follow another

// NULL if there is no memory.
static struct wait *find_wait(anydev_plugin_queue *queue, const anydev_plugin_queue *other) {
  struct buffer *waits = &queue->waits;
  while (BUFFER_COUNT(waits, struct wait) <= other->index) {
    if (!buffer_try_append(waits, &(struct wait){0, 0}, sizeof(struct wait))) return NULL;
  }
  return BUFFER_ITEMS(waits, struct wait) + other->index;
}

void order_note_wait(anydev_plugin_queue *queue, const anydev_plugin_queue *other,
                     uint64_t ticket) {
  struct wait *wait = find_wait(queue, other);
  if (wait && wait->enqueued < ticket) wait->enqueued = ticket;
}

anydev_status order_after(anydev_plugin_queue *queue, const anydev_plugin_queue *other,
                          uint64_t ticket) {
  if (ticket <= atomic_load(&other->finished)) return ANYDEV_OK;
  struct wait *wait = find_wait(queue, other);
  if (!wait) return fail_no_memory();
  if (wait->needed < ticket) wait->needed = ticket;
  queue->has_waits_due |= wait->enqueued < ticket;
  return ANYDEV_OK;
}

// Returns a reference to the queue's handle once the driver has the command, or NULL if that has
// ended. The command's thread waits only for lower tickets, so never for the caller.
static cl_command_queue await_submission(anydev_plugin_queue *queue, uint64_t ticket) {
  anydev_plugin_device *device = queue->device;
  os_lock(&device->lock);
  while (atomic_load(&queue->submitted) < ticket) {
    os_condition_wait(&device->has_submitted, &device->lock);
  }
  cl_command_queue handle = atomic_load(&queue->finished) < ticket ? queue->handle : NULL;
  if (handle) device->api.clRetainCommandQueue(handle);
  os_unlock(&device->lock);
  return handle;
}

static anydev_status follow(anydev_plugin_queue *queue, anydev_plugin_queue *other,
                            uint64_t ticket) {
  const struct opencl_api *api = &queue->device->api;
  cl_command_queue earlier = await_submission(other, ticket);
  if (!earlier) return ANYDEV_OK;
  cl_event marker = NULL;
  anydev_status status = CALL(api, clEnqueueMarkerWithWaitList, earlier, 0, NULL, &marker);
  if (status == ANYDEV_OK) status = CALL(api, clFlush, earlier);
  if (status == ANYDEV_OK) {
    status = CALL(api, clEnqueueBarrierWithWaitList, queue->handle, 1, &marker, NULL);
  }
  if (marker) api->clReleaseEvent(marker);
  api->clReleaseCommandQueue(earlier);
  return status;
}

anydev_status order_enqueue_waits(anydev_plugin_queue *queue) {
  if (!queue->has_waits_due) return ANYDEV_OK;
  os_lock(&queue->device->lock);
  anydev_plugin_queue *other = queue->device->queues; // the list only grows, at its head
  os_unlock(&queue->device->lock);
  for (; other; other = other->next) {
    struct wait *wait = find_wait(queue, other);
    if (!wait) return fail_no_memory();
    if (wait->needed <= wait->enqueued) continue;
    TRY(follow(queue, other, wait->needed));
    wait->enqueued = wait->needed;
  }
  queue->has_waits_due = false;
  return ANYDEV_OK;
}
