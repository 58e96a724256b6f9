// What is particular to the Level Zero plugin, on our test driver under the real loader.
#pragma once

#include "level_zero/driver/control.h"
#include "support/harness.h"

static const int api_versions[] = {0, 1, 2, 3, 15};

// `configure` sets the driver, and `start` all three.
extern struct driver_control *driver;
extern anydev_device *device;
extern anydev_queue *queue;

void configure(int api_minor, const char *keys);
void start(int api_minor, const char *keys);
bool has_new_loader(void);
anydev_program *load(anydev_device *target, anydev_format kind, const void *data, size_t size);
anydev_status launch_iota(anydev_queue *target, anydev_program *program, anydev_range range,
                          void *out);
uint32_t word_at(anydev_queue *target, const void *word);
anydev_kernel *build_kernel(const char *source, const char *options, const char *name);

// Runs a kernel that takes one pointer, and returns the word that it leaves there.
uint32_t result_of(anydev_kernel *kernel, anydev_range range);

anydev_native_device native_device(void);
