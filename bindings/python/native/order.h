// The order of the commands that name one memory.
//
// In C, the application orders one queue after another. Here each memory remembers the batch of the
// last command that named it, so that another queue, the host or another library can wait for just
// that. A queue that is recording only collects the memories, for the replays to name.
#pragma once

#include "bindings/python/native/memory.h"
#include "bindings/python/native/queue.h"

struct submission {
  struct queue *queue;
  PyObject *memories; // a list that nobody else can change
  // These are set by submission_begin.
  anydev_queue *native;
  PyObject *handle;
  PyObject *followed; // a list of other queues' batches, or NULL for none
};

// Makes a call for `submission->native`, behind any other queue's use of the memories.
#define ORDERED(submission, call) \
  (submission_begin(submission) && submission_end(submission, SUBMIT(call)))

bool submission_begin(struct submission *submission);
bool submission_end(struct submission *submission, bool has_succeeded);

// Returns once the host may touch it.
bool memory_await(struct memory *memory);
