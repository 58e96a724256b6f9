// Exit runs a driver's destructors under the feet of its own threads and of ours. So before they
// run, we shut every other thread out of the drivers, and wait until those have nothing left to do.
#include "core/device/exit_watch.h"
#include "core/device/loading.h"
#include "core/queue/queue.h"
#include "core/queue/timing.h"
#include "core/registry/startup.h"

static const uint64_t PATIENCE_NS = 10ull * OS_NS_PER_SECOND;
static const uint64_t TRACE_PATIENCE_NS = 3ull * OS_NS_PER_SECOND;

// No other thread is in the device's slots.
static void drain_queue(const anydev_queue *queue, uint64_t deadline) {
  const anydev_plugin *table = queue->device->table;
  anydev_plugin_event *event;
  if (queue_is_idle(queue) || table->event_record(queue->native, &event) != ANYDEV_OK) return;
  while (table->event_wait(event, 0) == ANYDEV_ERROR_TIMEOUT) {
    if (!os_pause_before(deadline)) return;
  }
  table->event_destroy(event);
}

static void drain_device(anydev_device *device, uint64_t deadline) {
  struct device_queues *queues = queues_of(device);
  while (atomic_load(&device->callers) || !os_try_lock(&queues->lock)) {
    if (!os_pause_before(deadline)) return;
  }
  LIST_FOR_EACH (node, &queues->all) {
    if (device_has_queues(device)) drain_queue(CONTAINER_OF(node, anydev_queue, link), deadline);
  }
  os_unlock(&queues->lock);
}

// A driver's thread-local objects may be newer than our hook, and so already destroyed on the
// thread that exits. Oclgrind's are, and it then writes to freed memory. So drivers are entered on
// a new thread, which is left behind if it is stuck. That is why a task is static.
struct device_task {
  void (*visit)(anydev_device *device, uint64_t deadline);
  uint64_t deadline;
  anydev_device *devices[MAX_DEVICES];
  int count;
  atomic_bool is_done; // releases the visits to the thread that exits
};

static void *visit_all(void *context) {
  struct device_task *task = context;
  for (int i = 0; i < task->count; i++) {
    task->visit(task->devices[i], task->deadline);
  }
  atomic_store(&task->is_done, true);
  return NULL;
}

static void run_on_new_thread(struct device_task *task) {
  os_thread thread;
  if (task->count == 0 || os_thread_start(&thread, 0, visit_all, task) != 0) {
    visit_all(task);
    return;
  }
  while (!atomic_load(&task->is_done) && os_pause_before(task->deadline + OS_NS_PER_SECOND)) {
  }
  if (atomic_load(&task->is_done)) os_thread_join(thread);
}

// While the drivers can still be asked for their times.
static void finish_trace(void) {
  static struct device_task task = {.visit = timing_trace_remaining};
  task.deadline = os_now_ns() + TRACE_PATIENCE_NS;
  for (int i = 0; i < startup_device_count(); i++) {
    anydev_device *device = registry.devices[i];
    if (!device_was_opened(device) || device_is_detached(device)) continue;
    if (device->has_driver) {
      task.devices[task.count++] = device;
    } else {
      timing_trace_remaining(device, task.deadline);
    }
  }
  run_on_new_thread(&task);
}

static void shut_down(void) {
  // A driver, or a signal handler that interrupted one, may be exiting with the driver's locks
  // held.
  bool may_wait = !app_state_is_in_driver() && !loading_is_on_this_thread();
  trace_at_exit();
  if (may_wait && trace_is_on()) finish_trace();
  static struct device_task drain = {.visit = drain_device};
  if (may_wait) {
    drain.deadline = os_now_ns() + PATIENCE_NS;
    exit_set_deadline(drain.deadline);
    loading_pause(PATIENCE_NS);
    loading_resume();
  }

  for (int i = 0; i < startup_device_count(); i++) {
    anydev_device *device = registry.devices[i];
    if (device_detach(device, DEVICE_SHUT_DOWN)) drain.devices[drain.count++] = device;
  }
  if (may_wait) run_on_new_thread(&drain);
  exit_set_deadline(0);
}

__attribute__((constructor)) static void watch_exit(void) {
  exit_set_handler(shut_down);
}
