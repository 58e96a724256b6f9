#include "core/queue/submit.h"

#include "core/queue/recording.h"
#include "core/queue/timing.h"

// ---- Now or later

static anydev_status record(const anydev_queue *queue, struct recording *recording,
                            const struct command *command, const char *function) {
  for (size_t i = 0; i < command->region_count; i++) {
    if (command->regions[i].block) continue;
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: %s cannot be recorded with plain memory (%p), which a graph cannot keep; "
                "use ANYDEV_MEMORY_HOST",
                queue->device->info.id, function, (void *)command->regions[i].address);
  }
  return recording_add(recording, command) ? ANYDEV_OK : fail_no_memory();
}

// Another thread may have ended the recording by the time that we have the lock.
static SLOW_PATH anydev_status record_or_run(anydev_queue *queue, const struct command *command,
                                             const char *function) {
  TRY(queue_lock_open(queue, function));
  struct recording *recording = queue_recording(queue);
  anydev_status status = recording ? record(queue, recording, command, function) : ANYDEV_OK;
  os_unlock(queue->lock);
  return recording ? status : command->run(queue, command);
}

HOT_PATH anydev_status queue_submit(anydev_queue *queue, const struct command *command,
                                    const char *function) {
  if (LIKELY(queue_runs_at_once(queue))) return command->run(queue, command);
  return record_or_run(queue, command, function);
}

// ---- Around the plugin

HOT_PATH anydev_status queue_begin(anydev_queue *queue, const struct command *command) {
  TRY(queue_lock_for_work(queue));
  if (UNLIKELY(queue->is_timed)) timing_start(queue, command);
  return ANYDEV_OK;
}

HOT_PATH anydev_status queue_end(anydev_queue *queue, anydev_status status) {
  queue_separate_commands(queue);
  // Even a command that failed may have submitted transfers of emulated memory.
  queue_count_command(queue);
  if (UNLIKELY(queue->is_timed)) timing_stop(queue, status == ANYDEV_OK);
  timeline_bump(queue->device);
  os_unlock(queue->lock);
  if (UNLIKELY(queue->is_timed)) timing_report_finished(queue);
  return status;
}
