#include "core/device/loading.h"

#include "base/gate.h"
#include "base/os/thread.h"
#include "core/common/locks.h"

static struct gate gate = {.entrance = OS_MUTEX_INIT(RANK_LOADING)};
static OS_THREAD_LOCAL unsigned depth;

void loading_begin(void) {
  if (depth++ == 0) gate_enter(&gate);
}

void loading_end(void) {
  assert(depth > 0);
  if (--depth == 0) gate_leave(&gate);
}

bool loading_is_on_this_thread(void) {
  return depth != 0;
}

void loading_pause(uint64_t timeout_ns) {
  gate_close(&gate, depth ? 0 : timeout_ns);
}

void loading_resume(void) {
  gate_open(&gate);
}

void loading_forget_other_threads(void) {
  atomic_store(&gate.inside, depth != 0);
}
