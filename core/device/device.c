#include "core/device/device.h"

#include <stdlib.h>
#include <string.h>

#include "base/os/standard_files.h"
#include "core/common/error.h"
#include "core/common/locks.h"
#include "core/common/log.h"
#include "core/device/current.h"
#include "core/device/exit_watch.h"
#include "core/device/loading.h"
#include "core/isolation/isolation.h"
#include "core/trace/trace.h"

enum { MIN_ALIGNMENT = 256 };

// By index, the devices whose drivers had been loaded by a process that this one was forked from.
static const anydev_device *inherited[MAX_DEVICES];

anydev_status device_create(const struct listed_device *listed, int index,
                            anydev_status (*on_open)(anydev_device *device),
                            anydev_device **device) {
  assert(index < MAX_DEVICES);
  anydev_device *created = aligned_alloc(_Alignof(anydev_device), sizeof *created);
  if (!created) return fail_no_memory();
  memset(created, 0, sizeof *created);
  created->index = index;
  created->plugin = listed->probe->plugin;
  created->table = &created->plugin->table;
  created->listed = listed;
  created->on_open = on_open;
  created->info = listed->info;
  created->alignment = MIN_ALIGNMENT;
  if (listed->info.arg_alignment > MIN_ALIGNMENT) created->alignment = listed->info.arg_alignment;
  os_mutex_init(&created->open_lock, RANK_OPEN);
  *device = created;
  return ANYDEV_OK;
}

// Only an open device becomes lost. The exchange continues the release sequence of its opening.
static void note_loss(void *device) {
  enum device_state open = DEVICE_OPEN;
  atomic_compare_exchange_strong(&((anydev_device *)device)->state, &open, DEVICE_LOST);
}

anydev_status device_isolate(anydev_device *device, uint64_t hang_timeout_ms) {
  struct plugin *plugin = isolation_create(device->listed, hang_timeout_ms, note_loss, device);
  if (!plugin) return fail_no_memory();
  device->plugin = plugin;
  device->table = &plugin->table;
  isolation_describe(device->listed, &device->info);
  return ANYDEV_OK;
}

void device_discard(anydev_device *device) {
  if (device->info.is_isolated) free(device->plugin);
  free(device);
}

// ---- Opening

// Says why a device in this state takes no work.
static anydev_status refuse(const anydev_device *device, enum device_state state) {
  if (state == DEVICE_SHUT_DOWN)
    return error_from_plugin(ANYDEV_ERROR_SHUTDOWN, "the process is exiting");
  if (state != DEVICE_FORKED) {
    if (device->info.is_isolated) return isolation_fail(device->native);
    return error_from_plugin(ANYDEV_ERROR_DEVICE_LOST, "the device was lost");
  }
  if (device->info.is_isolated) {
    return error_from_plugin(ANYDEV_ERROR_FORKED,
                             "its worker belongs to the process that this one was forked from; "
                             "call anydev_device_reset to get another");
  }
  return error_from_plugin(ANYDEV_ERROR_FORKED,
                           "its driver was loaded before this process was forked, and cannot be "
                           "used here; fork before the first use of a device, or exec");
}

static anydev_status fail_in_state(const anydev_device *device, enum device_state state) {
  return error_adopt_from_plugin(refuse(device, state), device->info.id);
}

// One library may be configured under several names, each with probes of its own.
static bool share_a_driver(const anydev_device *device, const anydev_device *other) {
  if (device->listed->probe == other->listed->probe) return true;
  const struct os_file_id *file = &device->plugin->file.id;
  const struct os_file_id *other_file = &other->listed->probe->plugin->file.id;
  return file->volume == other_file->volume && file->number == other_file->number &&
         strcmp(device->info.driver, other->info.driver) == 0;
}

static anydev_status check_driver_is_usable(const anydev_device *device) {
  if (exit_has_begun()) return fail_in_state(device, DEVICE_SHUT_DOWN);
  for (int i = 0; i < MAX_DEVICES; i++) {
    if (inherited[i] && share_a_driver(device, inherited[i])) {
      return fail_in_state(device, DEVICE_FORKED);
    }
  }
  return ANYDEV_OK;
}

static anydev_status open_in_plugin(anydev_device *device, unsigned risks) {
  const struct listed_device *listed = device->listed;
  struct app_state state;
  app_state_save(&state, risks);
  anydev_status status =
      device->table->open(&device->plugin->host, listed->key, &listed->info, &device->native);
  app_state_restore(&state);
  TRY(device_result(device, status));
  status = device->on_open(device);
  if (status != ANYDEV_OK) device->table->close(device->native);
  return status;
}

static anydev_status open_in_driver(anydev_device *device) {
  TRY(check_driver_is_usable(device));
  device->was_tried = true;
  anydev_status status = open_in_plugin(device, MAY_START_DRIVER);
  exit_watch();
  return status;
}

// A plugin may be linked against its driver, which then starts as it loads.
static anydev_status load_plugin(const anydev_device *device) {
  struct app_state state;
  app_state_save(&state, MAY_INSTALL_HANDLERS | MAY_START_THREADS);
  anydev_status status = plugin_require(device->plugin);
  app_state_restore(&state);
  if (status == ANYDEV_OK) status = plugin_check_trust(device->plugin);
  return device_name_in_error(device, status);
}

// No driver comes near this process.
static anydev_status open_isolated(anydev_device *device) {
  if (exit_has_begun()) return fail_in_state(device, DEVICE_SHUT_DOWN);
  device->has_driver = true;
  exit_watch();
  return open_in_plugin(device, 0);
}

static anydev_status load_and_open(anydev_device *device) {
  if (device->info.is_isolated) return open_isolated(device);
  TRY(load_plugin(device));
  device->has_driver = !(device->table->flags & ANYDEV_PLUGIN_DRIVERLESS);
  return device->has_driver ? open_in_driver(device) : open_in_plugin(device, 0);
}

// A listing that leads to a failure or a crash must not be served again.
static anydev_status open_on_trial(anydev_device *device) {
  const struct probe *probe = device->listed->probe;
  if (probe->route == ROUTE_INLINE) return load_and_open(device);
  struct probe_trial trial;
  standard_files_reserve(); // the trial has a file open
  probe_cache_begin_trial(probe->cache, probe->key, &trial);
  anydev_status status = load_and_open(device);
  if (status != ANYDEV_OK) probe_cache_forget(probe->cache, probe->key);
  probe_cache_end_trial(&trial);
  standard_files_release();
  return status;
}

// A worker may have been lost while the device was not open, which did not change its state.
static void recheck_worker(anydev_device *device) {
  if (device->info.is_isolated && isolation_is_lost(device->native)) note_loss(device);
}

static anydev_status open_locked(anydev_device *device) {
  enum device_state state = atomic_load_explicit(&device->state, memory_order_relaxed);
  if (state == DEVICE_OPEN) return ANYDEV_OK;
  if (state != DEVICE_CLOSED) return fail_in_state(device, state);
  uint64_t began = trace_begin();
  anydev_status status = open_on_trial(device);
  TRACE_END(began, .name = "open", .subject = device->info.id, .device = device->info.id);
  TRY(status);
  log_message(ANYDEV_LOG_INFO, "opened %s", device->info.id);
  atomic_store_explicit(&device->state, DEVICE_OPEN, memory_order_release);
  recheck_worker(device);
  return ANYDEV_OK;
}

anydev_status device_open(anydev_device *device) {
  // The caller may hold locks, unless the device has never been opened.
  enum device_state state = atomic_load_explicit(&device->state, memory_order_acquire);
  if (state > DEVICE_OPEN) return fail_in_state(device, state);
  loading_begin();
  os_lock(&device->open_lock);
  anydev_status status = open_locked(device);
  os_unlock(&device->open_lock);
  loading_end();
  return status;
}

// ---- Resetting

// Whoever has the lock is in a reset too, and does the same.
void device_cut_worker(anydev_device *device) {
  if (device_is_detached(device) || !os_try_lock(&device->open_lock)) return;
  isolation_cut(device->native);
  os_unlock(&device->open_lock);
}

anydev_status device_stop_worker(anydev_device *device) {
  if (exit_has_begun()) return fail_in_state(device, DEVICE_SHUT_DOWN);
  enum device_state forked = DEVICE_FORKED;
  atomic_compare_exchange_strong(&device->state, &forked, DEVICE_LOST);
  isolation_stop(device->native);
  atomic_fetch_add_explicit(&device->generation, 1, memory_order_relaxed);
  return ANYDEV_OK;
}

anydev_status device_start_worker(anydev_device *device) {
  standard_files_reserve();
  anydev_status status = isolation_restart(device->native);
  standard_files_release();
  return device_result(device, status);
}

anydev_status device_reopen(anydev_device *device) {
  enum device_state state = DEVICE_LOST;
  if (!atomic_compare_exchange_strong(&device->state, &state, DEVICE_OPEN)) {
    return fail_in_state(device, state);
  }
  recheck_worker(device);
  return ANYDEV_OK;
}

// ---- Calling slots

HOT_PATH bool device_enter_driver(anydev_device *device) {
  app_state_enter_driver();
  atomic_fetch_add(&device->callers, 1);
  if (LIKELY(atomic_load(&device->state) < DEVICE_FORKED)) return true;
  device_leave_driver(device);
  return false;
}

HOT_PATH void device_leave_driver(anydev_device *device) {
  atomic_fetch_sub(&device->callers, 1);
  app_state_leave_driver();
}

anydev_status device_refuse(const anydev_device *device) {
  return refuse(device, atomic_load_explicit(&device->state, memory_order_relaxed));
}

anydev_status device_begin_compiling(anydev_device *device, struct app_state *state) {
  if (!device_enter(device)) return device_fail(device, device_refuse(device));
  app_state_save(state, device_has_driver_here(device) ? MAY_INSTALL_HANDLERS : 0);
  return ANYDEV_OK;
}

anydev_status device_end_compiling(anydev_device *device, struct app_state *state,
                                   anydev_status status) {
  app_state_restore(state);
  if (device_has_driver_here(device)) exit_watch();
  return device_leave(device, status);
}

// ---- Fork and exit

bool device_detach(anydev_device *device, enum device_state state) {
  assert(state == DEVICE_FORKED || state == DEVICE_SHUT_DOWN);
  enum device_state before = atomic_load(&device->state);
  if (before == DEVICE_CLOSED || before >= DEVICE_FORKED || !device->has_driver) return false;
  return atomic_exchange(&device->state, state) == DEVICE_OPEN;
}

void device_enter_child(anydev_device *device) {
  fork_reset(&device->open_lock, ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD);
  if (device->was_tried || device->listed->probe->route == ROUTE_INLINE) {
    inherited[device->index] = device;
  }
  if (device->info.is_isolated) atomic_store(&device->callers, 0);
  device_detach(device, DEVICE_FORKED);
}

// ---- Questions about a device

anydev_status device_require_native(anydev_device *device) {
  TRY(device_require(device));
  if (device->table->native_device) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_UNSUPPORTED, "%s: %s", device->info.id,
              device->info.is_isolated
                  ? "the device is isolated, and native handles cannot leave its worker"
                  : "this backend has no native handles");
}

bool device_reaches(anydev_device *device, const anydev_device *other) {
  if (device == other) return true;
  if (device->plugin != other->plugin || !device->table->can_reach) return false;
  if (device_is_detached(other) || !device_enter(device)) return false;
  bool reaches = device->table->can_reach(device->native, other->native);
  device_leave(device, ANYDEV_OK);
  return reaches;
}

anydev_status device_fail(anydev_device *device, anydev_status status) {
  // For an isolated device, it may be about an earlier worker.
  if (status == ANYDEV_ERROR_DEVICE_LOST && !device->info.is_isolated) note_loss(device);
  return error_adopt_from_plugin(status, device->info.id);
}

anydev_status device_name_in_error(const anydev_device *device, anydev_status status) {
  if (status == ANYDEV_OK) return ANYDEV_OK;
  return fail(status, "%s: %s", device->info.id, anydev_last_error());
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

const char *anydev_feature_name(uint64_t feature) {
  static const char *const names[] = {"opencl_c_3",
                                      "generic_address_space",
                                      "c11_atomics",
                                      "int64_atomics",
                                      "float_atomics",
                                      "sub_groups",
                                      "sub_group_shuffle",
                                      "sub_group_ballot",
                                      "work_group_collectives",
                                      "integer_dot_product",
                                      "printf",
                                      "images",
                                      "matrix",
                                      "tensor_cores"};
  for (size_t bit = 0; bit < COUNT_OF(names); bit++) {
    if (feature == (uint64_t)1 << bit) return names[bit];
  }
  return NULL;
}

anydev_status anydev_device_available_memory(anydev_device *device, uint64_t *bytes) {
  REQUIRE_HANDLE(device);
  if (!bytes) return fail_null("bytes");
  *bytes = ANYDEV_UNKNOWN_BYTES;
  TRY(device_require(device));
  if (!device->table->available_memory) return ANYDEV_OK;
  return device_result(device, CALL_SLOT(device, available_memory, device->native, bytes));
}
