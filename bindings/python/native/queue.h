// The base of the package's queues, and their batches. The GIL guards every field.
#pragma once

#include "bindings/python/native/call.h"

// A queue's commands between two of its events.
struct batch {
  PyObject base;
  struct queue *queue;
  PyObject *end;        // NULL until the second event has been recorded
  uint64_t number;      // from then on, it rises with the time of the end
  uint64_t reset_count; // of all devices, when it was opened
};

struct queue {
  PyObject base;
  PyObject *device_id;
  PyObject *handle; // NULL once it is closed
  PyObject
      *recorded; // the set of memories that its recording names, or NULL if it is not recording
  struct batch
      *batch; // the open one, if a memory names it; not a reference, or it would be a cycle
  uint64_t submitted, finished; // counts of commands
  bool is_imported;             // so that it may have work that we have not counted
  // For the last failure that a sync raised: a number above its batch's, and a later event.
  uint64_t cleared_number;
  PyObject *cleared_event;
};

extern PyTypeObject *queue_type;

bool queues_init(PyObject *module);

// A reference to the capsule of `*native`, to hold during a call. It raises if the queue is closed.
PyObject *queue_hold(struct queue *queue, anydev_queue **native);

bool queue_wait_for(struct queue *queue, PyObject *event);

// Comes before a call that would wait deaf to signals, and that reports any failure itself.
bool queue_await_end(struct queue *queue);

static inline bool queue_may_be_busy(const struct queue *queue) {
  return queue->is_imported || queue->finished < queue->submitted;
}

// A reference to the batch that the queue's latest command is in.
struct batch *queue_open_batch(struct queue *queue);

// An event that comes after the batch, or None if there is nothing left to wait for.
PyObject *batch_end(struct batch *batch);

// Once a device has been reset, nothing waits for its earlier batches.
bool batches_outdate(const char *device_id);
