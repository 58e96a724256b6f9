// What the parts of the fake plugin share.
#pragma once

#include "fake.h"
#include "plugins/common/host.h"

enum { FAKE_MAX_ARGS = 8, FAKE_MAX_VALUE = 128 };

extern ANYDEV_API struct fake_control fake_control;

struct anydev_plugin_device {
  const anydev_plugin_host *host;
  anydev_plugin_queue *implicit_queue; // for when the table has no queues
  long delay_ms;
};

// Fills in the slots for commands, queues, events and kernels.
void fake_add_work_slots(anydev_plugin *table);
void fake_add_native_slots(anydev_plugin *table);
void fake_add_graph_slots(anydev_plugin *table);
void fake_add_image_slots(anydev_plugin *table);

// Aborts unless the core has kept a promise that plugin.h makes.
void insist(bool condition, const char *promise);

anydev_plugin_span fake_row_of(anydev_plugin_span span, size_t offset, size_t size);

PLUGIN_SLOT(copy) fake_copy;
PLUGIN_SLOT(fill) fake_fill;
PLUGIN_SLOT(copy_2d) fake_copy_2d;
PLUGIN_SLOT(call) fake_call;
PLUGIN_SLOT(launch_offset) fake_launch_offset;

anydev_status fake_queue_create(anydev_plugin_device *device, unsigned flags,
                                anydev_plugin_queue **queue);
void fake_queue_drain(anydev_plugin_queue *queue); // leaves any failure for the next sync
void fake_queue_destroy(anydev_plugin_queue *queue);
