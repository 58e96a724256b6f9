#include "core/device/loading.h"

#include <assert.h>
#include <stdatomic.h>

#include "base/os/clock.h"
#include "base/os/thread.h"
#include "core/common/locks.h"

static os_mutex entrance = OS_MUTEX_INIT(RANK_LOADING);
static atomic_uint thread_count; // raised under `entrance`; a thread releases its work by leaving
static OS_THREAD_LOCAL unsigned depth;

void loading_begin(void) {
  if (depth++) return;
  os_lock(&entrance);
  atomic_fetch_add(&thread_count, 1);
  os_unlock(&entrance);
}

void loading_end(void) {
  assert(depth > 0);
  if (--depth == 0) atomic_fetch_sub(&thread_count, 1);
}

bool loading_is_on_this_thread(void) {
  return depth != 0;
}

void loading_pause(uint64_t timeout_ns) {
  os_lock_unchecked(&entrance);
  uint64_t deadline = os_now_ns() + timeout_ns;
  while (!depth && atomic_load(&thread_count) && os_pause_before(deadline)) {
  }
}

void loading_resume(void) {
  os_unlock(&entrance);
}

void loading_forget_other_threads(void) {
  atomic_store(&thread_count, depth != 0);
}
