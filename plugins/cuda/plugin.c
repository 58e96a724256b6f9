// The CUDA backend: every device of NVIDIA's driver, in its primary context.
//
// That context is shared with the rest of the process, so it is never reset or given flags.
#include <stdlib.h>

#include "plugins/common/variables.h"
#include "plugins/cuda/backend.h"

anydev_status cuda_open(const anydev_plugin_host *host, const char *key,
                        const anydev_device_info *listed, anydev_plugin_device **device) {
  anydev_plugin_device *opened = *device = calloc(1, sizeof *opened);
  if (!opened) return fail_no_memory();
  os_mutex_init(&opened->events.lock, RANK_LEAF);
  anydev_status status = cuda_find_device(host, key, listed, opened);
  if (status == ANYDEV_OK) {
    status = ASK(&opened->api, cuDevicePrimaryCtxRetain, &opened->context, opened->handle);
  }
  if (status != ANYDEV_OK) free(opened);
  return status;
}

void cuda_close(anydev_plugin_device *device) {
  spare_events_destroy(device);
  device->api.cuDevicePrimaryCtxRelease_v2(device->handle);
  free(device);
}

anydev_status cuda_native_device(anydev_plugin_device *device, anydev_native_device *native) {
  native->api = "cuda";
  native->context = device->context;
  native->device = pointer_to((cu_address)device->handle);
  native->ordinal = device->ordinal;
  return ANYDEV_OK;
}

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  static const char *const config_keys[] = {"shared", "loader", "compiler", NULL};
  static const char *const variables[] = {"CUDA_*",      "NVIDIA_*", "__NV_*", "ANYDEV_PYTHON_PATH",
                                          "VIRTUAL_ENV", NULL};
  static const anydev_plugin table = {
      FILL_USUAL_SLOTS(cuda),
      .build_identity = cuda_build_identity,
      .config_keys = config_keys,
      .variables = variables,
      .available_memory = cuda_available_memory,
      .can_reach = cuda_can_reach,
      .native_memory = native_memory_by_address,
      .import_release = import_release_nothing,
      .targets = cuda_targets,
      .launch_offset = cuda_launch_offset,
      .copy_2d = cuda_copy_2d,
      .call = cuda_call,
      FILL_GRAPH_SLOTS(cuda),
      .sync_finished = cuda_sync_finished,
      .pin = cuda_pin,
      .unpin = cuda_unpin,
  };
  static const char *const build_variables[] = {"NVRTC*", "NVVM_*", "NV_NVVM_*", "EDG_*", NULL};
  build_variables_declare(build_variables);
  if (!core) core = host;
  return &table;
}
