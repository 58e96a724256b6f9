// The Level Zero backend: every root device of every driver that the loader knows.
//
// It has no destructor. Intel's driver tears itself down in one, and must not be called after it.
#include <stdlib.h>

#include "plugins/common/variables.h"
#include "plugins/level_zero/level_zero.h"

anydev_status level_zero_open(const anydev_plugin_host *host, const char *key,
                              const anydev_device_info *listed, anydev_plugin_device **device) {
  anydev_plugin_device *opened = *device = calloc(1, sizeof *opened);
  if (!opened) return fail_no_memory();
  anydev_status status = level_zero_find_device(host, key, listed, opened);
  if (status == ANYDEV_OK) {
    ze_context_desc_t description = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    status = CALL(opened, zeContextCreate, opened->driver, &description, &opened->context);
  }
  os_mutex_init(&opened->events.lock, RANK_LEAF);
  os_mutex_init(&opened->sampler_lock, RANK_LEAF);
  os_mutex_init(&opened->event_lock, RANK_DEVICE);
  if (status != ANYDEV_OK) free(opened);
  return status;
}

void level_zero_close(anydev_plugin_device *device) {
  event_pools_destroy(device);
  device->api.zeContextDestroy(device->context);
  free(device);
}

anydev_status level_zero_native_device(anydev_plugin_device *device, anydev_native_device *native) {
  native->api = "level_zero";
  native->platform = device->driver;
  native->context = device->context;
  native->device = device->handle;
  native->ordinal = device->ordinal;
  return ANYDEV_OK;
}

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  static const char *const config_keys[] = {"large_allocations", "loader", "compiler", NULL};
  static const char *const variables[] = {"ZE_*", "ZES_*", "ZET_*", "ZEL_*", "ZEX_*", "NEO*", NULL};
  static anydev_plugin table = {
      FILL_USUAL_SLOTS(level_zero),
      FILL_GRAPH_SLOTS(level_zero),
      .build_identity = level_zero_build_identity,
      .flags = ANYDEV_PLUGIN_PINS_HOST_MEMORY,
      .config_keys = config_keys,
      .available_memory = level_zero_available_memory,
      .native_memory = native_memory_by_address,
      .import_release = import_release_nothing,
      .launch_offset = level_zero_launch_offset,
      .copy_2d = level_zero_copy_2d,
      .call = level_zero_call,
      .image_support = level_zero_image_support,
      .image_create = level_zero_image_create,
      .image_destroy = level_zero_image_destroy,
      .image_copy = level_zero_image_copy,
  };
  static const char *const build_variables[] = {"IGC_*", "NEO*", "OverrideDefaultFP64Settings",
                                                NULL};
  build_variables_declare(variables_with_intel_keys(build_variables));
  if (!core) table.variables = variables_with_intel_keys(variables);
  if (!core) core = host;
  return &table;
}
