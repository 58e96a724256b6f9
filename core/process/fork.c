// Getting the core across a fork, whatever the other threads are doing.
//
// A driver cannot be used in the child, so the state of its queues does not matter there, and a
// fork never waits for their locks: a driver may itself fork while one is held. What the child does
// need is held still: every device's memory, and all of a device that is driverless or isolated.
#include "base/os/process.h"
#include "core/common/locks.h"
#include "core/common/log.h"
#include "core/device/loading.h"
#include "core/memory/address_map.h"
#include "core/memory/import_table.h"
#include "core/memory/pool.h"
#include "core/memory/thread_cache.h"
#include "core/queue/queue.h"
#include "core/registry/startup.h"

static const uint64_t PATIENCE_NS = 5ull * OS_NS_PER_SECOND;

// Held from before a fork until after it, and guards the rest.
static os_mutex lock = OS_MUTEX_INIT(RANK_FORK);
static anydev_device *open_devices[MAX_DEVICES];
static int open_count;

// ---- The steps

static void hold_mirrors(anydev_device *device, anydev_plugin_fork_stage stage) {
  fork_hold(pool_mirror_lock(device), stage);
}

static void hold_queue_list(anydev_device *device, anydev_plugin_fork_stage stage) {
  fork_reset(&queues_of(device)->default_lock, stage);
  fork_hold(&queues_of(device)->lock, stage);
}

static void hold_queues(anydev_device *device, anydev_plugin_fork_stage stage) {
  fork_hold(&queues_of(device)->serial_lock, stage);
  LIST_FOR_EACH (node, &queues_of(device)->all) {
    anydev_queue *queue = CONTAINER_OF(node, anydev_queue, link);
    fork_reset(&queue->sync_lock, stage);
    if (stage == ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD) atomic_store(&queue->syncing_to, NO_SYNC);
    fork_hold(&queue->own_lock, stage);
    fork_hold(&queue->dependency_lock, stage);
    fork_hold(&queue->failures.lock, stage);
  }
}

static void tell_plugin(anydev_device *device, anydev_plugin_fork_stage stage) {
  if (device->table->at_fork) device->table->at_fork(device->native, stage);
}

// In the order of the locks' ranks. No thread holds the locks of two queues.
static const struct step {
  void (*for_survivors)(anydev_device *device, anydev_plugin_fork_stage stage);
  void (*for_all)(anydev_device *device, anydev_plugin_fork_stage stage);
  void (*once)(anydev_plugin_fork_stage stage);
} steps[] = {
    {.once = startup_at_fork},       {.once = plugins_at_fork},
    {.for_survivors = hold_mirrors}, {.for_survivors = hold_queue_list},
    {.for_survivors = hold_queues},  {.for_survivors = tell_plugin},
    {.for_all = stashes_at_fork},    {.once = thread_cache_at_fork},
    {.for_all = pool_at_fork},       {.once = import_table_at_fork},
    {.once = address_map_at_fork},   {.once = trace_at_fork},
    {.once = log_at_fork},
};

static void take_step(const struct step *step, anydev_plugin_fork_stage stage) {
  if (step->once) step->once(stage);
  for (int i = 0; i < open_count; i++) {
    anydev_device *device = open_devices[i];
    if (step->for_all) step->for_all(device, stage);
    if (step->for_survivors && !device_has_driver_here(device)) step->for_survivors(device, stage);
  }
}

static void undo_steps(anydev_plugin_fork_stage stage) {
  for (size_t i = COUNT_OF(steps); i-- > 0;) {
    take_step(&steps[i], stage);
  }
}

// ---- The handlers

static void before_fork(void) {
  fork_hold(&lock, ANYDEV_PLUGIN_BEFORE_FORK);
  loading_pause(PATIENCE_NS);
  open_count = 0;
  for (int i = 0, count = startup_device_count(); i < count; i++) {
    if (device_was_opened(registry.devices[i])) open_devices[open_count++] = registry.devices[i];
  }
  for (size_t i = 0; i < COUNT_OF(steps); i++) {
    take_step(&steps[i], ANYDEV_PLUGIN_BEFORE_FORK);
  }
}

static void in_parent(void) {
  undo_steps(ANYDEV_PLUGIN_AFTER_FORK_IN_PARENT);
  loading_resume();
  os_unlock(&lock);
}

static void in_child(void) {
  undo_steps(ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD);
  for (int i = 0, count = startup_device_count(); i < count; i++) {
    device_enter_child(registry.devices[i]);
  }
  loading_forget_other_threads();
  loading_resume();
  os_unlock(&lock);
}

// As early as can be, so that fork handlers that the application registers later may call anydev.
__attribute__((constructor(102))) static void watch_forks(void) {
  os_at_fork(before_fork, in_parent, in_child);
}
