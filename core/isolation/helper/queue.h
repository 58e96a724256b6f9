// The worker's queues and events. It stands in for a plugin that has none.
#pragma once

#include "base/os/lock.h"
#include "core/isolation/helper/progress.h"

struct queue {
  anydev_plugin_queue *native;
  struct progress progress;
  os_mutex sync_lock; // held in the plugin's sync

  os_mutex lock;          // guards the rest
  struct failure failure; // the first since the last sync of those that the plugin will not report
  struct buffer events;   // of pointers, by id
};

struct queue *queue_of(const struct job *job);

// Serves one of the operations that are commands.
anydev_status queue_serve_command(struct job *job, operation_server *submit);

// For a request that fails with nobody waiting for its reply.
void queue_keep_failure(struct queue *queue, anydev_status status);

operation_server serve_queue_create, serve_queue_destroy, serve_sync, serve_call;
operation_server serve_event_record, serve_event_destroy, serve_event_wait, serve_event_elapsed,
    serve_wait_event;
