// Giving an isolated device a new worker.
#include "core/common/log.h"
#include "core/device/current.h"
#include "core/device/loading.h"
#include "core/memory/pool.h"
#include "core/memory/supply.h"
#include "core/queue/renewal.h"

static anydev_status replace_worker(anydev_device *device) {
  TRY(device_stop_worker(device));
  queues_write_off(device);
  pool_write_off(device);
  timeline_advance(device);
  supply_trim(device);
  TRY(device_start_worker(device));
  TRY(queues_renew_default(device));
  return device_reopen(device);
}

anydev_status anydev_device_reset(anydev_device *device) {
  REQUIRE_HANDLE(device);
  if (!device->info.is_isolated) {
    return fail(ANYDEV_ERROR_UNSUPPORTED,
                "%s: only an isolated device can be reset; name it in ANYDEV_ISOLATE or the key "
                "`isolate`",
                device->info.id);
  }
  TRY(require_no_callback(device, __func__));
  if (!device_was_opened(device)) return device_require(device);
  uint64_t began = trace_begin();
  // A fork keeps us from beginning, and may itself be waiting for a submission that is stuck.
  device_cut_worker(device);
  loading_begin();
  os_lock(&device->open_lock);
  anydev_status status = replace_worker(device);
  os_unlock(&device->open_lock);
  loading_end();
  TRACE_END(began, .name = "reset", .device = device->info.id);
  if (status == ANYDEV_OK) log_message(ANYDEV_LOG_INFO, "reset %s", device->info.id);
  return status;
}
