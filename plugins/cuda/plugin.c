// The CUDA backend: every device of NVIDIA's driver, in its primary context.
//
// That context is shared with the rest of the process, so it is never reset or given flags.
#include <stdlib.h>

#include "plugins/common/variables.h"
#include "plugins/cuda/backend.h"

anydev_status gpu_open(const anydev_plugin_host *host, const char *key,
                       const anydev_device_info *listed, anydev_plugin_device **device) {
  TRY(open_listed(host, key, listed, device));
  anydev_plugin_device *opened = *device;
  anydev_status status =
      ASK(&opened->api, cuDevicePrimaryCtxRetain, &opened->own.context, opened->handle);
  if (status != ANYDEV_OK) free(opened);
  return status;
}

void gpu_close(anydev_plugin_device *device) {
  spare_events_destroy(device);
  device->api.cuDevicePrimaryCtxRelease_v2(device->handle);
  free(device);
}

anydev_status gpu_native_device(anydev_plugin_device *device, anydev_native_device *native) {
  native->api = "cuda";
  native->context = device->own.context;
  native->device = pointer_to((cu_address)device->handle);
  native->ordinal = device->ordinal;
  return ANYDEV_OK;
}

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  static const char *const config_keys[] = {"shared", "loader", "compiler", NULL};
  static const char *const variables[] = {"CUDA_*",      "NVIDIA_*", "__NV_*", "ANYDEV_PYTHON_PATH",
                                          "VIRTUAL_ENV", NULL};
  static const anydev_plugin table = {
      FILL_STREAM_SLOTS,
      FILL_GRAPH_SLOTS(cuda),
      .config_keys = config_keys,
      .variables = variables,
      .build_identity = cuda_build_identity,
      .sync_finished = cuda_sync_finished,
  };
  static const char *const build_variables[] = {"NVRTC*", "NVVM_*", "NV_NVVM_*", "EDG_*", NULL};
  build_variables_declare(build_variables);
  if (!core) core = host;
  return &table;
}
