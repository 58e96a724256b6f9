// The worker's allocations.
#pragma once

#include "core/isolation/helper/worker.h"

operation_server serve_alloc, serve_free, serve_available_memory;

// False if there is no room for the table.
bool allocations_init(void);

// Turns a span from the application into one for the plugin.
void span_resolve(anydev_plugin_span *span);
