// Listing the driver's devices, which creates no context. A device's key is its ordinal.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "plugins/common/streams/backend.h"

// A device's info, with room for its strings.
struct description {
  anydev_device_info info;
  char name[256];
  char driver_version[24];
  char pci_address[32];
};

// Opens the driver that the config names, for good, and initialises it. It says what the list
// depends on, and advises if it fails.
static anydev_status start_driver(const anydev_plugin_host *host, struct gpu_api *api);

// `device` has its api, ordinal and handle, and the kind of shared memory that is wanted. The info
// is complete but for what follows from the device's limits. NO_DEVICE leaves it out of the list.
static anydev_status examine(const anydev_plugin_host *host, anydev_plugin_device *device,
                             struct description *description);

static anydev_status read_shared_key(const anydev_plugin_host *host, bool *wants_managed) {
  const char *value = host->config(host, "shared");
  *wants_managed = !value || slice_is(slice_of(value), "managed");
  if (*wants_managed || slice_is(slice_of(value), "pinned")) return ANYDEV_OK;
  return host->bad_config(host, "shared", "managed or pinned");
}

static anydev_status describe(const anydev_plugin_host *host, anydev_plugin_device *device,
                              struct description *description) {
  anydev_device_info *info = &description->info;
  *info = (anydev_device_info){.struct_size = sizeof *info,
                               .name = description->name,
                               .driver = GPU_DRIVER,
                               .driver_version = description->driver_version,
                               .pci_address = description->pci_address,
                               .type = ANYDEV_DEVICE_GPU,
                               .has_fp64 = true,
                               .has_native_host = true,
                               .has_native_shared = true};
  TRY(read_shared_key(host, &device->shares_by_managing));
  TRY(ASK(&device->api, gpuDeviceGet, &device->handle, device->ordinal));
  TRY(ASK(&device->api, gpuDeviceGetName, description->name, sizeof description->name,
          device->handle));
  TRY(examine(host, device, description));
  info->memory_bytes = info->max_alloc_bytes = device->memory_bytes;
  info->compute_units = device->unit_count;
  info->local_memory_bytes = device->max_shared_bytes;
  for (int i = 0; i < 3; i++) {
    info->max_group_dims[i] = device->max_block[i];
  }
  info->memory_model = device->shares_by_managing ? "managed" : "pinned";
  return ANYDEV_OK;
}

// Leaves `device` as the last that it saw.
static anydev_status report_devices(const anydev_plugin_host *host, anydev_plugin_device *device,
                                    anydev_plugin_report_device report, void *context) {
  int count;
  // A bad value is an error on a machine with no driver too.
  TRY(read_shared_key(host, &device->shares_by_managing));
  TRY(start_driver(host, &device->api));
  TRY(ASK(&device->api, gpuDeviceGetCount, &count));
  if (count == 0) return fail(ANYDEV_ERROR_NO_DEVICE, "the " GPU_VENDOR " driver has no device");
  anydev_status outcome = ANYDEV_ERROR_NO_DEVICE;
  for (; device->ordinal < count; device->ordinal++) {
    struct description description;
    char key[16];
    snprintf(key, sizeof key, "%d", device->ordinal);
    anydev_status status = describe(host, device, &description);
    if (status == ANYDEV_ERROR_NO_DEVICE) continue;
    TRY(status);
    TRY(report(context, key, &description.info));
    outcome = ANYDEV_OK;
  }
  return outcome;
}

static anydev_status find_listed(const anydev_plugin_host *host, const anydev_device_info *listed,
                                 anydev_plugin_device *device) {
  int count;
  TRY(start_driver(host, &device->api));
  TRY(ASK(&device->api, gpuDeviceGetCount, &count));
  if (device->ordinal >= count) return fail_device_gone();
  struct description description;
  TRY(describe(host, device, &description));
  return is_listed_device(&description.info, listed) ? ANYDEV_OK : fail_device_gone();
}

anydev_status open_listed(const anydev_plugin_host *host, const char *key,
                          const anydev_device_info *listed, anydev_plugin_device **device) {
  anydev_plugin_device *opened = *device = calloc(1, sizeof *opened);
  if (!opened) return fail_no_memory();
  os_mutex_init(&opened->events.lock, RANK_LEAF);
  opened->ordinal = (int)strtol(key, NULL, 10);
  anydev_status status = find_listed(host, listed, opened);
  if (status != ANYDEV_OK) free(opened);
  return status;
}
