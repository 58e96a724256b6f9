#include "core/registry/duplicates.h"

#include <string.h>

#include "core/device/device.h"

enum evidence { UNKNOWN, SAME, DIFFERENT };

// A UUID outranks a PCI address, because the partitions of one card share their address.
static enum evidence compare(const anydev_device_info *left, const anydev_device_info *right) {
  if (left->has_uuid && right->has_uuid) {
    return memcmp(left->uuid, right->uuid, sizeof left->uuid) == 0 ? SAME : DIFFERENT;
  }
  bool same_address = left->pci_address[0] && strcmp(left->pci_address, right->pci_address) == 0;
  return same_address ? SAME : UNKNOWN;
}

// A device joins a group if it is the same as one member and differs from none.
static bool belongs_to_group(anydev_device *const *devices, int candidate, int leader) {
  bool is_same = false;
  for (int member = leader; member < candidate; member++) {
    if (member != leader && devices[member]->info.duplicate_of != leader) continue;
    enum evidence evidence = compare(&devices[member]->info, &devices[candidate]->info);
    if (evidence == DIFFERENT) return false;
    is_same |= evidence == SAME;
  }
  return is_same;
}

void mark_duplicates(anydev_device *const *devices, int count) {
  for (int candidate = 1; candidate < count; candidate++) {
    anydev_device_info *info = &devices[candidate]->info;
    for (int leader = 0; leader < candidate && info->duplicate_of < 0; leader++) {
      if (devices[leader]->info.duplicate_of < 0 && belongs_to_group(devices, candidate, leader)) {
        info->duplicate_of = leader;
      }
    }
  }
}

int keep_distinct(anydev_device **devices, int count) {
  bool has_route[MAX_DEVICES] = {false};
  int kept = 0;
  for (int i = 0; i < count; i++) {
    anydev_device *device = devices[i];
    int hardware = device->info.duplicate_of < 0 ? device->index : device->info.duplicate_of;
    if (!has_route[hardware]) devices[kept++] = device;
    has_route[hardware] = true;
  }
  return kept;
}
