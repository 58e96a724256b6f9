#include "discovery/device.h"

#include <stdlib.h>
#include <string.h>

#include "support/log.h"
#include "support/signals.h"

enum { MIN_ALIGNMENT = 256 };

anydev_status device_create(struct plugin *plugin, const struct listed_device *listed, int index,
                            anydev_device **device) {
  anydev_device *created = aligned_alloc(_Alignof(anydev_device), sizeof *created);
  if (!created) return fail_no_memory();
  memset(created, 0, sizeof *created);
  created->index = index;
  created->plugin = plugin;
  created->table = &plugin->table;
  created->listed = listed;
  created->info = listed->info;
  created->alignment = MIN_ALIGNMENT;
  if (listed->info.arg_alignment > MIN_ALIGNMENT) created->alignment = listed->info.arg_alignment;
  os_mutex_init(&created->open_lock);
  os_mutex_init(&created->mirror_lock);
  os_mutex_init(&created->serial_lock);
  timeline_init(&created->timeline);
  *device = created;
  return ANYDEV_OK;
}

static anydev_status open_locked(anydev_device *device) {
  enum device_state state = atomic_load_explicit(&device->state, memory_order_relaxed);
  if (state == DEVICE_OPEN) return ANYDEV_OK;
  if (state == DEVICE_LOST) {
    return fail(ANYDEV_ERROR_DEVICE_LOST, "%s: the device was lost", device->info.id);
  }
  const struct listed_device *listed = device->listed;
  TRY(plugin_require(device->plugin));
  struct saved_signals signals;
  signals_save(&signals);
  anydev_status status =
      device->table->open(&device->plugin->host, listed->key, &listed->info, &device->native);
  signals_restore(&signals);
  if (status != ANYDEV_OK) probe_distrust(listed->probe);
  TRY(device_result(device, status));
  status = pool_create(device, &device->pool);
  if (status != ANYDEV_OK) {
    device->table->close(device->native);
    return status;
  }
  log_message(ANYDEV_LOG_INFO, "opened %s", device->info.id);
  atomic_store_explicit(&device->state, DEVICE_OPEN, memory_order_release);
  return ANYDEV_OK;
}

anydev_status device_open(anydev_device *device) {
  os_lock(&device->open_lock);
  anydev_status status = open_locked(device);
  os_unlock(&device->open_lock);
  return status;
}

anydev_status device_require_native(anydev_device *device) {
  TRY(device_require(device));
  if (device->table->native_device) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_UNSUPPORTED, "%s: this backend has no native handles", device->info.id);
}

bool device_reaches(const anydev_device *device, const anydev_device *other) {
  if (device == other) return true;
  return device->plugin == other->plugin && device->table->can_reach &&
         device->table->can_reach(device->native, other->native);
}

anydev_status device_fail(anydev_device *device, anydev_status status) {
  // Only an open device becomes lost, so every state but DEVICE_CLOSED has a pool. The exchange
  // continues the release sequence that opening began.
  enum device_state open = DEVICE_OPEN;
  if (status == ANYDEV_ERROR_DEVICE_LOST) {
    atomic_compare_exchange_strong(&device->state, &open, DEVICE_LOST);
  }
  return error_adopt_from_plugin(status, device->info.id);
}

int anydev_device_to_index(const anydev_device *device) {
  if (LIKELY(device)) return device->index;
  fail_null_handle(__func__, "device");
  return -1;
}

const anydev_device_info *anydev_device_get_info(const anydev_device *device) {
  if (LIKELY(device)) return &device->info;
  fail_null_handle(__func__, "device");
  return NULL;
}

const char *anydev_device_type_name(anydev_device_type type) {
  static const char *const names[] = {"cpu", "gpu", "accelerator"};
  return (size_t)type < COUNT_OF(names) ? names[type] : "custom";
}

anydev_status anydev_device_available_memory(anydev_device *device, uint64_t *bytes) {
  REQUIRE_HANDLE(device);
  if (!bytes) return fail_null("bytes");
  *bytes = ANYDEV_UNKNOWN_BYTES;
  TRY(device_require(device));
  if (!device->table->available_memory) return ANYDEV_OK;
  return device_result(device, device->table->available_memory(device->native, bytes));
}
