// An anydev device, and what all its buffers and streams share.
#pragma once

#include <stdatomic.h>

#include "base/os/lock.h"
#include "integrations/ggml/ggml_headers.h"
#include "integrations/ggml/kernels.h"
#include "integrations/ggml/replay.h"

struct device {
  struct ggml_backend_device ggml;
  struct ggml_backend_buffer_type memory, pinned_memory;
  anydev_device *handle;
  const anydev_device_info *info;
  char name[16], pinned_name[24], description[256];

  // ggml's copies cannot report a failure, so one fails every later compute. It orders nothing.
  atomic_bool has_failed;

  os_mutex lock; // guards the rest
  size_t stream_count;
  struct kernels kernels; // while there is a stream
  struct replays replays;
};

static inline struct device *device_of(ggml_backend_dev_t ggml) {
  return ggml->context;
}

// Returns whether `status` is a success, and otherwise logs the last error.
bool device_check(const struct device *device, const char *action, anydev_status status);

// For a call that has no way to tell ggml. The first failure is logged.
void device_insist(struct device *device, const char *action, anydev_status status);
