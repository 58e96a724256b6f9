// What ggml calls a backend: a queue of one device, and its events.
#pragma once

#include "integrations/ggml/device.h"

// NULL if the device or its kernels cannot be opened.
ggml_backend_t stream_create(ggml_backend_dev_t device, const char *parameters);

ggml_backend_event_t event_create(ggml_backend_dev_t device);
void event_destroy(ggml_backend_dev_t device, ggml_backend_event_t event);
void event_wait(ggml_backend_dev_t device, ggml_backend_event_t event);
