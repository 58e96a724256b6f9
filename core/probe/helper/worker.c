// The process that a driver may harm.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os/lock.h"
#include "base/os/thread.h"
#include "core/common/locks.h"
#include "core/plugin/plugin.h"
#include "core/probe/answer.h"
#include "core/probe/helper/helper.h"
#include "core/probe/inquiry.h"
#include "core/probe/request.h"

// So that the outcome fits, however much came before it.
enum { ROOM_FOR_OUTCOME = 16 << 10 };

// Takes the place of libc's, so that every library that the answer depends on is still there to be
// noted at the end. POSIX does not promise that closing unloads.
ANYDEV_API int dlclose(void *handle) {
  (void)handle;
  return 0;
}

static bool transcribe(void *context, const struct record *record) {
  static os_mutex lock = OS_MUTEX_INIT(RANK_TRANSCRIPT); // a driver's threads may log
  struct transcript *transcript = context;
  struct buffer bytes = {0};
  answer_put(&bytes, record);
  size_t limit = sizeof transcript->bytes;
  if (record->kind != RECORD_OUTCOME) limit -= ROOM_FOR_OUTCOME;
  if (record->kind == RECORD_LOG) limit /= 8;
  os_lock(&lock);
  size_t size = atomic_load_explicit(&transcript->size, memory_order_relaxed);
  bool fits = !bytes.failed && size + bytes.size <= limit;
  if (fits) {
    memcpy(transcript->bytes + size, bytes.data, bytes.size);
    atomic_store_explicit(&transcript->size, size + bytes.size, memory_order_release);
  }
  os_unlock(&lock);
  free(bytes.data);
  return fits;
}

static void transcribe_log(anydev_log_level level, const char *message, void *transcript) {
  transcribe(transcript, &(struct record){RECORD_LOG, .log = {level, message}});
}

static void redirect_files(int output) {
  int nothing = open("/dev/null", O_RDONLY);
  if (dup2(nothing, CHANNEL) < 0) close(CHANNEL);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  close(nothing);
  close(output);
  setvbuf(stdout, NULL, _IONBF, 0);
}

void work(const struct request *request, struct transcript *transcript, int output) {
  while (!transcript->may_begin) {
    os_yield();
  }
  redirect_files(output);
  anydev_log_add(ANYDEV_LOG_DEBUG, transcribe_log, transcript);
  static struct plugin plugin;
  inquiry_init_plugin(&plugin, request->section);
  struct outcome outcome = inquiry_run(&plugin, request->driver, true, transcribe, transcript);
  transcribe(transcript, &(struct record){RECORD_OUTCOME, .outcome = outcome});
  // A driver's destructors have nothing to add but more ways to crash or hang.
  _exit(EXIT_SUCCESS);
}
