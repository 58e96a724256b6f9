#include "core/probe/listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Drivers that have no UUID to give fill the field with one byte, usually 0.
static bool is_real_uuid(const uint8_t uuid[16]) {
  return memcmp(uuid, uuid + 1, 15) != 0 || (uuid[0] != 0 && uuid[0] != 0xff);
}

static void fill_in_defaults(anydev_device_info *info) {
  info->struct_size = sizeof *info;
  info->duplicate_of = -1;
  if (!info->max_alloc_bytes) info->max_alloc_bytes = info->memory_bytes;
  // The bound keeps the pool's rounding from overflowing.
  if (!info->max_alloc_bytes || info->max_alloc_bytes > SIZE_MAX / 4) {
    info->max_alloc_bytes = SIZE_MAX / 4;
  }
  if (!info->arg_alignment) info->arg_alignment = 1;
  info->has_uuid = info->has_uuid && is_real_uuid(info->uuid);
  if (!info->has_uuid) memset(info->uuid, 0, sizeof info->uuid);
}

struct listed_device *listed_device_create(const struct probe *probe, const struct record *record,
                                           int number) {
  struct listed_device *device = malloc(sizeof *device);
  if (!device) return NULL;
  *device = (struct listed_device){.probe = probe,
                                   .info = record->device.info,
                                   .key = record->device.key,
                                   .number = number,
                                   .is_driverless = record->device.is_driverless,
                                   .imports_host_memory = record->device.imports_host_memory};
  anydev_device_info *info = &device->info;
  fill_in_defaults(info);
  info->backend = probe->plugin->host.name;
  snprintf(device->id, sizeof device->id, "%s:%d", info->backend, number);
  info->id = device->id;
  pci_address_normalize(slice_of(info->pci_address), true, device->pci_address);
  info->pci_address = device->pci_address;
  return device;
}
