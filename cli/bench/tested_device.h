// The device that this process measures: what its works share, and how they report.
#pragma once

#include "cli/bench/api.h"
#include "cli/bench/work.h"

extern struct tested_device {
  bool is_quick;
  anydev_device *device;
  const anydev_device_info *info;
  anydev_queue *queue;

  // anydev's, then the device's raw driver if it has one, then those of --beside.
  struct api *apis[MAX_CONTENDERS];
  size_t api_count;
  struct api *driver; // its own among them, or NULL

  struct row row; // of the current work
} tested;

// `beside` selects other devices whose raw drivers join the races, or is NULL.
void tested_device_open(const char *id, const char *beside);

// NULL if the device has no driver that this command can call.
struct api *raw_api_of(anydev_device *device);

// Runs the race, whose first contender is anydev, and puts the times in the row.
void record_race(struct race *race);

// The bytes for each large array: 1 GiB, or less on a CPU or a small device.
size_t large_array_size(void);

// Marks the row as skipped unless the condition holds, which it returns.
bool needs(bool condition, const char *reason);
bool needs_opencl_c(void); // that the device can compile it here
bool needs_kernels(void);  // that it can run those of this command
