// Exit runs a driver's destructors under the feet of its own threads and of ours. So before they
// run, we shut every other thread out of the drivers, and wait until those have nothing left to do.
//
// Being first is the hard part, since LLVM registers destructors as it compiles, on any thread.
// Exit starts with the calling thread's thread-local destructors, so that is where we hook in. A
// plain exit handler, registered again and again, covers a thread that has never used a driver.
#include "core/process/exit.h"

#include <stdlib.h>

#include "base/list.h"
#include "base/macros.h"
#include "base/os/clock.h"
#include "base/os/lock.h"
#include "base/os/process.h"
#include "base/os/thread.h"
#include "core/common/app_state.h"
#include "core/discovery/device.h"
#include "core/discovery/listing.h"
#include "core/discovery/registry.h"
#include "core/discovery/startup.h"
#include "core/process/loading.h"
#include "core/queue/queue.h"
#include "core/queue/timeline.h"
#include "core/queue/timing.h"
#include "core/trace/trace.h"

static const uint64_t PATIENCE_NS = 10ull * OS_NS_PER_SECOND;
static const uint64_t TRACE_PATIENCE_NS = 3ull * OS_NS_PER_SECOND;

enum {
  POLL_NS = 200000,
  // A registration cannot be taken back, and a compiler has made its own long before this many.
  MAX_RENEWALS = 4096,
};

// Set before exit pauses loading, so a thread that begins to load afterwards sees it.
static atomic_bool has_begun;

// Set before the devices are shut down, and to 0 with release once their work has ended.
static _Atomic uint64_t deadline_ns;

bool exit_has_begun(void) {
  return atomic_load(&has_begun);
}

static bool has_time(void) {
  return os_now_ns() < atomic_load(&deadline_ns);
}

// False once the time is up.
static bool wait_a_moment(void) {
  if (!has_time()) return false;
  os_sleep_ns(POLL_NS);
  return true;
}

bool exit_await_drivers(uint64_t timeout_ns) {
  while (timeout_ns == ANYDEV_FOREVER && wait_a_moment()) {
  }
  return !has_time();
}

// ---- Shutting down

// Polls, because a sync could take for ever. No other thread is in the device's slots.
static void drain_queue(const anydev_queue *queue) {
  const anydev_plugin *table = queue->device->table;
  anydev_plugin_event *event;
  if (queue_has_completed(queue, queue_position(queue))) return;
  if (table->event_record(queue->native, &event) != ANYDEV_OK) return;
  while (table->event_wait(event, 0) == ANYDEV_ERROR_TIMEOUT) {
    if (!wait_a_moment()) return;
  }
  table->event_destroy(event);
}

static void drain_device(anydev_device *device, uint64_t deadline) {
  (void)deadline; // it is deadline_ns, which other threads wait on too
  struct timeline *timeline = &device->timeline;
  while (atomic_load(&device->callers) || !os_try_lock(&timeline->lock)) {
    if (!wait_a_moment()) return;
  }
  LIST_FOR_EACH (node, &timeline->queues) {
    if (device_has_queues(device)) drain_queue(CONTAINER_OF(node, anydev_queue, link));
  }
  os_unlock(&timeline->lock);
}

// A driver's thread-local objects may be newer than our hook, and so already destroyed on the
// thread that exits. Oclgrind's are, and it then writes to freed memory. So drivers are entered on
// a new thread, which is left behind if it is stuck. That is why an errand is static.
struct errand {
  void (*visit)(anydev_device *device, uint64_t deadline);
  uint64_t deadline;
  anydev_device *devices[MAX_DEVICES];
  int count;
  atomic_bool is_done; // releases the visits to the thread that exits
};

static void *visit_all(void *context) {
  struct errand *errand = context;
  for (int i = 0; i < errand->count; i++) {
    errand->visit(errand->devices[i], errand->deadline);
  }
  atomic_store(&errand->is_done, true);
  return NULL;
}

static void run_errand(struct errand *errand) {
  os_thread thread;
  if (errand->count == 0 || !os_thread_start(&thread, visit_all, errand)) {
    visit_all(errand);
    return;
  }
  while (!atomic_load(&errand->is_done) && os_now_ns() < errand->deadline + OS_NS_PER_SECOND) {
    os_sleep_ns(POLL_NS);
  }
  if (atomic_load(&errand->is_done)) os_thread_join(thread);
}

// While the drivers can still be asked for their times.
static void finish_trace(void) {
  static struct errand errand = {.visit = timing_trace_remaining};
  errand.deadline = os_now_ns() + TRACE_PATIENCE_NS;
  for (int i = 0; i < startup_device_count(); i++) {
    anydev_device *device = registry.devices[i];
    if (atomic_load(&device->state) == DEVICE_CLOSED || device_is_detached(device)) continue;
    if (device->has_driver) {
      errand.devices[errand.count++] = device;
    } else {
      timing_trace_remaining(device, errand.deadline);
    }
  }
  run_errand(&errand);
}

static void shut_down(void) {
  if (atomic_exchange(&has_begun, true)) return;
  // A driver, or a signal handler that interrupted one, may be exiting with the driver's locks
  // held.
  bool may_wait = !app_state_is_in_driver() && !loading_is_on_this_thread();
  trace_at_exit();
  if (may_wait && trace_is_on()) finish_trace();
  static struct errand drain = {.visit = drain_device};
  if (may_wait) {
    drain.deadline = os_now_ns() + PATIENCE_NS;
    atomic_store(&deadline_ns, drain.deadline);
    loading_pause(PATIENCE_NS);
    loading_resume();
  }

  for (int i = 0; i < startup_device_count(); i++) {
    anydev_device *device = registry.devices[i];
    if (device_detach(device, DEVICE_SHUT_DOWN)) drain.devices[drain.count++] = device;
  }
  if (may_wait) run_errand(&drain);
  atomic_store(&deadline_ns, 0);
}

// ---- Hearing of exit

void exit_renew_handler(void) {
  static atomic_uint renewals; // orders nothing
  if (atomic_load_explicit(&renewals, memory_order_relaxed) >= MAX_RENEWALS || exit_has_begun())
    return;
  atomic_fetch_add_explicit(&renewals, 1, memory_order_relaxed);
  atexit(shut_down);
}

// The main thread gets here only through exit. Any other may merely be ending, and if it is not,
// the newest handler is the next thing to run.
static void note_end_of_thread(void *unused) {
  (void)unused;
  if (os_is_main_thread()) {
    shut_down();
  } else {
    exit_renew_handler();
  }
}

void exit_watch(void) {
  static OS_THREAD_LOCAL bool is_watched;
  if (exit_has_begun()) return;
  if (!is_watched) os_before_thread_ends(note_end_of_thread);
  is_watched = true;
  exit_renew_handler();
}

// The main thread is the likeliest to exit, even if it leaves all the work to others.
__attribute__((constructor)) static void watch_from_the_start(void) {
  exit_watch();
}
