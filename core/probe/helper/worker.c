#include "core/probe/helper/worker.h"

#include <string.h>

#include "base/os/no_unloading.h" // so that the answer can name every library that it depends on
#include "core/common/locks.h"
#include "core/probe/inquiry.h"

// So that the outcome fits, however much came before it.
enum { ROOM_FOR_OUTCOME = 16 << 10 };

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
  buffer_free(&bytes);
  return fits;
}

static void transcribe_log(anydev_log_level level, const char *message, void *transcript) {
  transcribe(transcript, &(struct record){RECORD_LOG, .log = {level, message}});
}

void run_probe_job(void *job) {
  const struct request *request = ((struct probe_job *)job)->request;
  struct transcript *transcript = ((struct probe_job *)job)->transcript;
  anydev_log_add(ANYDEV_LOG_DEBUG, transcribe_log, transcript);
  static struct plugin plugin;
  inquiry_init_plugin(&plugin, request->section);
  struct outcome outcome = inquiry_run(&plugin, request->driver, true, transcribe, transcript);
  transcribe(transcript, &(struct record){RECORD_OUTCOME, .outcome = outcome});
}
