// ggml's buffers. Each is one allocation or import, whose start is the buffer's context.
#pragma once

#include "integrations/ggml/device.h"

void buffer_types_init(struct device *device);

// The cpu backend can use a model's file where it is mapped, so that the weights are in memory only
// once.
ggml_backend_buffer_t buffer_borrow(ggml_backend_dev_t ggml, void *start, size_t size,
                                    size_t largest_tensor);

// The anydev device that has the tensor in its own memory, or NULL.
struct device *device_holding(const struct ggml_tensor *tensor);

// These may return before the copy has ended.
struct rows {
  size_t bytes, count, tensor_pitch, host_pitch;
};
void upload(anydev_queue *queue, struct ggml_tensor *tensor, const void *data, size_t offset,
            struct rows rows);
void download(anydev_queue *queue, const struct ggml_tensor *tensor, void *data, size_t offset,
              struct rows rows);
