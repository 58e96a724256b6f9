// The saved form of a program: a container with the device, the plugin's binary and the kernels'
// parameters, which many drivers cannot recover from a binary.
#pragma once

#include "anydev/plugin.h"
#include "base/buffer.h"

// Fills an empty buffer, which the caller frees whatever the result.
anydev_status binary_save(const anydev_program *program, struct buffer *file);

// Whether the bytes claim to be a saved program, as against a driver's own binary.
bool binary_is_saved(const void *data, size_t size);

anydev_status binary_load(anydev_device *device, anydev_plugin_source source,
                          anydev_program **program);
