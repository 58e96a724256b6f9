// Running a device's plugin in a worker process. The core gets a plugin like any other, whose slots
// are served by the real one over there.
#pragma once

#include "core/probe/listing.h"

// The result is for the caller to free, until it has been opened. `on_loss` runs on any thread,
// before a slot reports the loss of a worker. `hang_timeout_ms` may be 0.
struct plugin *isolation_create(const struct listed_device *listed, uint64_t hang_timeout_ms,
                                void (*on_loss)(void *device), void *device);

// Changes what a device says of itself to what holds once it is isolated.
void isolation_describe(const struct listed_device *listed, anydev_device_info *info);

// ---- For one that has been opened. The first three must not overlap.

// Both end the worker, and the second waits until it has gone.
void isolation_cut(anydev_plugin_device *proxy);
void isolation_stop(anydev_plugin_device *proxy);
anydev_status isolation_restart(anydev_plugin_device *proxy);

bool isolation_is_lost(anydev_plugin_device *proxy);

// Fails as a slot would, with the reason for the latest loss.
anydev_status isolation_fail(anydev_plugin_device *proxy);
