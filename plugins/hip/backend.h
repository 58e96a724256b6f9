// What the parts of the HIP plugin share.
#pragma once

#include "formats/amd_code.h"
#include "plugins/common/prints.h"
#include "plugins/hip/api.h"
#include "plugins/hip/names.h"

static inline void *address_of(void *pointer) {
  return pointer;
}
#define pointer_to address_of

struct particulars {
  const char *targets[3];
};

#include "plugins/common/streams/backend.h"

// Constant once its program is loaded.
struct anydev_plugin_kernel {
  anydev_plugin_kernel *next;
  struct amd_kernel code;
  struct slice object; // of its program
  hip_function function;
  size_t max_block_size, max_dynamic_bytes;
};

// A thread has a current device. HIP's stack of contexts would not bring the old one back.
static inline int context_push(const anydev_plugin_device *device) {
  int before;
  if (device->api.hipGetDevice(&before) != hipSuccess) return -1;
  return before == device->ordinal || device->api.hipSetDevice(device->ordinal) == hipSuccess
             ? before
             : -1;
}

// The application would take a failure of ours for its own.
static inline hip_result context_pop(const anydev_plugin_device *device, int before,
                                     hip_result result) {
  if (result != hipSuccess) device->api.hipGetLastError();
  if (before != device->ordinal) device->api.hipSetDevice(before);
  return result;
}
