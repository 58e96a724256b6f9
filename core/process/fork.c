// Getting the core across a fork, whatever the other threads are doing.
//
// A driver cannot be used in the child, so the state of its queues does not matter there, and a
// fork never waits for their locks: a driver may itself fork while one is held. What the child does
// need is held still: every pool, and all of a driverless device.
#include "core/common/locks.h"

#include "base/list.h"
#include "base/macros.h"
#include "base/os/clock.h"
#include "base/os/lock.h"
#include "base/os/process.h"
#include "core/common/log.h"
#include "core/discovery/device.h"
#include "core/discovery/listing.h"
#include "core/discovery/registry.h"
#include "core/discovery/startup.h"
#include "core/memory/address_map.h"
#include "core/memory/import_table.h"
#include "core/memory/pool.h"
#include "core/memory/thread_cache.h"
#include "core/process/loading.h"
#include "core/queue/queue.h"
#include "core/trace/trace.h"

static const uint64_t PATIENCE_NS = 5ull * OS_NS_PER_SECOND;

// Held from before a fork until after it, and guards the rest.
static os_mutex lock = OS_MUTEX_INIT(RANK_TODO);
static anydev_device *open_devices[MAX_DEVICES];
static int open_count;

// ---- The steps

static void for_each_queue(anydev_device *device, anydev_plugin_fork_stage stage,
                           void (*step)(anydev_queue *queue, anydev_plugin_fork_stage stage)) {
  LIST_FOR_EACH (node, &device->timeline.queues) {
    step(CONTAINER_OF(node, anydev_queue, link), stage);
  }
}

static void hold_queue(anydev_queue *queue, anydev_plugin_fork_stage stage) {
  fork_reset(&queue->sync_lock, stage);
  if (stage == ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD) atomic_store(&queue->syncing_to, NO_SYNC);
  fork_hold(&queue->own_lock, stage);
  fork_hold(&queue->stash.lock, stage);
  fork_hold(&queue->dependency_lock, stage);
  fork_hold(&queue->failures.lock, stage);
}

static void hold_mirrors(anydev_device *device, anydev_plugin_fork_stage stage) {
  fork_hold(&device->mirror_lock, stage);
}

static void hold_timeline(anydev_device *device, anydev_plugin_fork_stage stage) {
  fork_hold(&device->timeline.lock, stage);
}

static void hold_queues(anydev_device *device, anydev_plugin_fork_stage stage) {
  fork_hold(&device->serial_lock, stage);
  for_each_queue(device, stage, hold_queue);
}

static void tell_plugin(anydev_device *device, anydev_plugin_fork_stage stage) {
  if (device->table->at_fork) device->table->at_fork(device->native, stage);
}

static void hold_pool(anydev_device *device, anydev_plugin_fork_stage stage) {
  pool_at_fork(device->pool, stage);
}

// In the order in which locks are taken.
static const struct step {
  void (*for_driverless)(anydev_device *device, anydev_plugin_fork_stage stage);
  void (*for_all)(anydev_device *device, anydev_plugin_fork_stage stage);
  void (*once)(anydev_plugin_fork_stage stage);
} steps[] = {
    {.for_driverless = hold_mirrors}, {.for_driverless = hold_timeline},
    {.for_driverless = hold_queues},  {.for_driverless = tell_plugin},
    {.once = thread_cache_at_fork},   {.for_all = hold_pool},
    {.once = import_table_at_fork},   {.once = address_map_at_fork},
    {.once = trace_at_fork},          {.once = log_at_fork},
    {.once = startup_at_fork},
};

static void take_step(const struct step *step, anydev_plugin_fork_stage stage) {
  if (step->once) step->once(stage);
  for (int i = 0; i < open_count; i++) {
    anydev_device *device = open_devices[i];
    if (step->for_all) step->for_all(device, stage);
    if (step->for_driverless && !device->has_driver) step->for_driverless(device, stage);
  }
}

static void undo_steps(anydev_plugin_fork_stage stage) {
  for (size_t i = COUNT_OF(steps); i-- > 0;) {
    take_step(&steps[i], stage);
  }
}

// ---- The handlers

static void before_fork(void) {
  os_lock(&lock);
  loading_pause(PATIENCE_NS);
  open_count = 0;
  for (int i = 0, count = startup_device_count(); i < count; i++) {
    anydev_device *device = registry.devices[i];
    if (atomic_load_explicit(&device->state, memory_order_acquire) == DEVICE_CLOSED) continue;
    open_devices[open_count++] = device;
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
