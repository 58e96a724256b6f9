// What the parts of the fake plugin share.
#pragma once

#include "fake.h"
#include "plugins/common/host.h"

extern ANYDEV_API struct fake_control fake_control;

struct anydev_plugin_device {
  const anydev_plugin_host *host;
  anydev_plugin_queue *implicit_queue; // for when the table has no queues
  long delay_ms;
};

// Fills in the slots for commands, queues, events and kernels.
void fake_add_work_slots(anydev_plugin *table);
void fake_add_native_slots(anydev_plugin *table);

anydev_status fake_queue_create(anydev_plugin_device *device, unsigned flags,
                                anydev_plugin_queue **queue);
void fake_queue_drain(anydev_plugin_queue *queue); // leaves any failure for the next sync
void fake_queue_destroy(anydev_plugin_queue *queue);
