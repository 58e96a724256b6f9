#include "core/device/exit_watch.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "anydev/anydev.h"
#include "base/os/clock.h"
#include "base/os/lock.h"
#include "base/os/process.h"
#include "base/os/thread.h"

// A registration cannot be taken back, and a compiler has made its own long before this many.
enum { MAX_RENEWALS = 4096 };

static void (*handler)(void);

// Set before exit pauses loading, so a thread that begins to load afterwards sees it.
static atomic_bool has_begun;

// Clearing it releases the results of the drivers' work.
static _Atomic uint64_t drivers_deadline_ns;

bool exit_has_begun(void) {
  return atomic_load(&has_begun);
}

void exit_set_deadline(uint64_t deadline_ns) {
  atomic_store(&drivers_deadline_ns, deadline_ns);
}

bool exit_await_drivers(uint64_t timeout_ns) {
  while (timeout_ns == ANYDEV_FOREVER && os_pause_before(atomic_load(&drivers_deadline_ns))) {
  }
  return os_now_ns() >= atomic_load(&drivers_deadline_ns);
}

// ---- Hearing of exit

static void begin_exit(void) {
  os_forget_held_locks();
  if (!atomic_exchange(&has_begun, true)) handler();
}

void exit_renew_handler(void) {
  static atomic_uint renewals; // orders nothing
  if (atomic_load_explicit(&renewals, memory_order_relaxed) >= MAX_RENEWALS || exit_has_begun())
    return;
  atomic_fetch_add_explicit(&renewals, 1, memory_order_relaxed);
  atexit(begin_exit);
}

// The main thread gets here only through exit. Any other may merely be ending, and if it is not,
// the newest handler is the next thing to run.
static void note_end_of_thread(void *unused) {
  (void)unused;
  if (os_is_main_thread()) {
    begin_exit();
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
void exit_set_handler(void (*shut_down)(void)) {
  handler = shut_down;
  exit_watch();
}
