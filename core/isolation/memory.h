// An isolated device's memory.
//
// Host and shared memory are segments, which belong to the application and so outlast a worker.
// Device memory is the worker's. The application reserves its addresses too, so that they mean
// nothing else until it is freed.
#pragma once

#include "core/isolation/proxy.h"

// That of the segments, which a worker needs as it starts.
anydev_status memory_require_file(anydev_plugin_device *proxy);

// For a device that did not open. It hears of no fork, and a child must not share the file.
void memory_close_file(anydev_plugin_device *proxy);

anydev_status proxy_alloc(anydev_plugin_device *proxy, size_t alignment,
                          anydev_plugin_memory *memory);
void proxy_free(anydev_plugin_device *proxy, const anydev_plugin_memory *memory);

// Turns a copy of a span that has an owner into one for the worker.
anydev_status span_name(anydev_plugin_span *span, const struct link *link);

// Whether the worker can reach the span.
bool span_is_shared(anydev_plugin_device *proxy, const anydev_plugin_span *span);

// Gives a new worker the lasting memory, under the memory lock. `fits` is cleared if it has other
// things at those addresses.
anydev_status memory_restore(anydev_plugin_device *proxy, struct link *link, bool *fits);

// The child of a fork gets a copy of the segments, as it does of all other memory.
void memory_at_fork(anydev_plugin_device *proxy, anydev_plugin_fork_stage stage);
