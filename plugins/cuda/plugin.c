// The CUDA backend: every device of NVIDIA's driver, in its primary context.
//
// That context is shared with the rest of the process, so it is never reset or given flags.
#include <stdlib.h>

#include "plugins/common/variables.h"
#include "plugins/cuda/backend.h"

static anydev_status cuda_open(const anydev_plugin_host *host, const char *key,
                               const anydev_device_info *listed, anydev_plugin_device **device) {
  anydev_plugin_device *opened = calloc(1, sizeof *opened);
  if (!opened) return fail_no_memory();
  anydev_status status = cuda_find_device(host, key, listed, opened);
  if (status == ANYDEV_OK) {
    status = ASK(&opened->api, cuDevicePrimaryCtxRetain, &opened->context, opened->handle);
  }
  if (status != ANYDEV_OK) {
    free(opened);
    return status;
  }
  os_mutex_init(&opened->events.lock, RANK_LEAF);
  *device = opened;
  return ANYDEV_OK;
}

static void cuda_close(anydev_plugin_device *device) {
  spare_events_destroy(device);
  device->api.cuDevicePrimaryCtxRelease_v2(device->handle);
  free(device);
}

static anydev_status cuda_native_device(anydev_plugin_device *device,
                                        anydev_native_device *native) {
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
      ANYDEV_PLUGIN_HEADER,
      .config_keys = config_keys,
      .variables = variables,
      .enumerate = cuda_enumerate,
      .open = cuda_open,
      .close = cuda_close,
      .alloc = cuda_alloc,
      .free = cuda_free,
      .copy = cuda_copy,
      .sync = cuda_sync,
      .fill = cuda_fill,
      .available_memory = cuda_available_memory,
      .can_reach = cuda_can_reach,
      .queue_create = cuda_queue_create,
      .queue_destroy = cuda_queue_destroy,
      .queue_wait_event = cuda_queue_wait_event,
      .event_record = cuda_event_record,
      .event_destroy = cuda_event_destroy,
      .event_wait = cuda_event_wait,
      .event_elapsed = cuda_event_elapsed,
      .program_create = cuda_program_create,
      .program_destroy = cuda_program_destroy,
      .program_binary = cuda_program_binary,
      .launch = cuda_launch,
      .native_device = cuda_native_device,
      .native_memory = native_memory_by_address,
      .native_run = cuda_native_run,
      .import_memory = cuda_import_memory,
      .import_release = import_release_nothing,
      .import_queue = cuda_import_queue,
      .build_identity = cuda_build_identity,
  };
  static const char *const build_variables[] = {"NVRTC*", "NVVM_*", "NV_NVVM_*", "EDG_*", NULL};
  build_variables_declare(build_variables);
  if (!core) core = host;
  return &table;
}
