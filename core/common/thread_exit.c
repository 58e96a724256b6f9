#include "core/common/thread_exit.h"

#include "base/os/thread.h"

static OS_THREAD_LOCAL void (*finishers[THREAD_PART_COUNT])(void);

static void finish_thread(void *unused) {
  (void)unused;
  for (int part = 0; part < THREAD_PART_COUNT; part++) {
    void (*finish)(void) = finishers[part];
    finishers[part] = NULL;
    if (finish) finish();
  }
}

bool thread_on_exit(enum thread_part part, void (*finish)(void)) {
  if (!finishers[part] && os_at_thread_exit(finish_thread, finishers)) finishers[part] = finish;
  return finishers[part] != NULL;
}
