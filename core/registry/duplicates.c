#include "core/registry/duplicates.h"

#include <string.h>

#include "core/device/device.h"

enum evidence { UNKNOWN, SAME, DIFFERENT };

// Each driver makes up its own UUID for the host's processor. Otherwise a UUID outranks a PCI
// address, because the partitions of one card share their address.
static enum evidence compare(const anydev_device_info *left, const anydev_device_info *right) {
  if (left->is_host_processor && right->is_host_processor) return SAME;
  if (left->has_uuid && right->has_uuid) {
    return memcmp(left->uuid, right->uuid, sizeof left->uuid) == 0 ? SAME : DIFFERENT;
  }
  bool same_address = left->pci_address[0] && strcmp(left->pci_address, right->pci_address) == 0;
  return same_address ? SAME : UNKNOWN;
}

// A device joins a group if it is the same as one member and differs from none.
static bool belongs_to_group(anydev_device *const *routes, int candidate, int leader) {
  bool is_same = false;
  for (int member = leader; member < candidate; member++) {
    if (member != leader && routes[member]->info.duplicate_of != routes[leader]->index) continue;
    enum evidence evidence = compare(&routes[member]->info, &routes[candidate]->info);
    if (evidence == DIFFERENT) return false;
    is_same |= evidence == SAME;
  }
  return is_same;
}

// The host's processor needs no driver, so one can only add to the cost and the risk of using it.
static bool is_direct(const anydev_device *device) {
  return device->info.is_host_processor && device->listed->is_driverless;
}

static void order_by_preference(anydev_device *const *devices, int count, anydev_device **routes) {
  for (int i = 0; i < count; i++) {
    if (is_direct(devices[i])) *routes++ = devices[i];
  }
  for (int i = 0; i < count; i++) {
    if (!is_direct(devices[i])) *routes++ = devices[i];
  }
}

void mark_duplicates(anydev_device *const *devices, int count) {
  anydev_device *routes[MAX_DEVICES];
  order_by_preference(devices, count, routes);
  for (int candidate = 1; candidate < count; candidate++) {
    anydev_device_info *info = &routes[candidate]->info;
    for (int leader = 0; leader < candidate && info->duplicate_of < 0; leader++) {
      if (routes[leader]->info.duplicate_of < 0 && belongs_to_group(routes, candidate, leader)) {
        info->duplicate_of = routes[leader]->index;
      }
    }
  }
}

static int hardware_of(const anydev_device *device) {
  return device->info.duplicate_of < 0 ? device->index : device->info.duplicate_of;
}

int keep_distinct(anydev_device **devices, int count) {
  const anydev_device *best_routes[MAX_DEVICES] = {NULL};
  for (int i = 0; i < count; i++) {
    const anydev_device **best = &best_routes[hardware_of(devices[i])];
    if (!*best || devices[i]->info.duplicate_of < 0) *best = devices[i];
  }
  int kept = 0;
  for (int i = 0; i < count; i++) {
    if (devices[i] == best_routes[hardware_of(devices[i])]) devices[kept++] = devices[i];
  }
  return kept;
}
