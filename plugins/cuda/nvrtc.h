// NVRTC, the compiler for CUDA C. It is optional: OpenCL C and binaries do not need it.
#pragma once

#include "plugins/cuda/api.h"

struct nvrtc {
  NVRTC_FUNCTIONS(DECLARE_POINTER)
  int major, minor;
  int driver_major;
  int capability; // the device's, as 90 for 9.0
  int target;     // the newest that the compiler knows, up to the device's
};

// Opens the newest NVRTC that serves both the driver and the device, for good.
bool nvrtc_find(const anydev_plugin_host *host, int driver_major, int capability,
                struct nvrtc *nvrtc);

// What to install, after nvrtc_find has found none. Returns `text`.
enum { NVRTC_ADVICE_SIZE = 256 };
const char *nvrtc_advice(const struct nvrtc *nvrtc, char text[NVRTC_ADVICE_SIZE]);

// Fills in two empty buffers. `cubin` stays empty for a device that is newer than the compiler.
anydev_status nvrtc_compile(const struct nvrtc *nvrtc, const char *source, const char *options,
                            struct buffer *ptx, struct buffer *cubin);

anydev_status nvrtc_report_identity(const struct nvrtc *nvrtc, anydev_plugin_report_binary report,
                                    void *context);
