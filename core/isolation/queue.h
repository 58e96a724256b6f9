// An isolated device's queues and events.
//
// A queue has a channel, and most of its requests only go into that. A sync would hold the channel
// up, so it takes it away, and whoever submits meanwhile gives the queue another.
#pragma once

#include "core/isolation/calls.h"
#include "core/isolation/proxy.h"

struct anydev_plugin_queue {
  anydev_plugin_device *proxy;
  struct link *link;
  uint16_t id;
  struct list among_queues;
  struct journal journal; // only added to under the lock below, so that suffices to read its count
  struct calls calls;
  anydev_plugin_memory staging; // for submissions, which never overlap; its size may be 0

  os_mutex lock;           // guards the rest
  struct channel *channel; // or NULL
  struct ticket last;      // of its latest request but a sync
  anydev_plugin_event *spare_events;
  uint32_t event_count;
  size_t references; // the core's, and those of its events, which a reset lets outlast it
};

// The two ends of a command. If begin succeeds, end must follow: with a `status` of OK it sends the
// command. If that `wants_reply`, the plugin's result is returned, and otherwise a sync reports it.
anydev_status command_begin(anydev_plugin_queue *queue, enum operation operation, bool wants_reply,
                            struct buffer **request);
anydev_status command_end(anydev_plugin_queue *queue, anydev_status status,
                          const struct label *label, struct ticket *ticket);

anydev_status proxy_queue_create(anydev_plugin_device *proxy, unsigned flags,
                                 anydev_plugin_queue **queue);
void proxy_queue_destroy(anydev_plugin_queue *queue);
anydev_status proxy_sync(anydev_plugin_device *proxy, anydev_plugin_queue *queue);
anydev_status proxy_call(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                         void (*function)(void *context), void *context);

anydev_status proxy_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event);
void proxy_event_destroy(anydev_plugin_event *event);
anydev_status proxy_event_wait(anydev_plugin_event *event, uint64_t timeout_ns);
anydev_status proxy_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                  int64_t *nanoseconds);
anydev_status proxy_queue_wait_event(anydev_plugin_queue *queue, anydev_plugin_event *event);

// In the child of a fork.
void queues_disown(anydev_plugin_device *proxy);
