// The HIP backend: AMD's cards, through ROCm's runtime. The core replays its graphs, since those of
// ROCm 5 take no kernel of a module.
#include <stdlib.h>

#include "plugins/hip/backend.h"

anydev_status gpu_open(const anydev_plugin_host *host, const char *key,
                       const anydev_device_info *listed, anydev_plugin_device **device) {
  return open_listed(host, key, listed, device);
}

void gpu_close(anydev_plugin_device *device) {
  spare_events_destroy(device);
  free(device);
}

anydev_status gpu_native_device(anydev_plugin_device *device, anydev_native_device *native) {
  native->api = "hip";
  native->device = (void *)(intptr_t)device->handle; // NOLINT(performance-no-int-to-ptr)
  native->ordinal = device->ordinal;
  return ANYDEV_OK;
}

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  static const char *const config_keys[] = {"shared", "loader", NULL};
  static const char *const variables[] = {
      "HIP_*", "ROCR_*", "ROCM_*", "HSA_*", "AMD_*", "GPU_*", "CUDA_VISIBLE_DEVICES", NULL};
  static const anydev_plugin table = {FILL_STREAM_SLOTS, .config_keys = config_keys,
                                      .variables = variables};
  if (!core) core = host;
  return &table;
}
