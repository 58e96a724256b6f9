#include "core/queue/submit.h"

#include "core/queue/queue.h"

HOT_PATH anydev_status queue_begin(anydev_queue *queue, struct command *command) {
  TRY(device_require(queue->device));
  os_lock(queue->lock);
  if (UNLIKELY(queue->is_timed)) timing_start(queue, command);
  return ANYDEV_OK;
}

HOT_PATH anydev_status queue_end(anydev_queue *queue, struct command *command,
                                 anydev_status status) {
  queue_separate_commands(queue);
  // Even a command that failed may have submitted transfers of emulated memory.
  queue_count_command(queue);
  if (UNLIKELY(command->timing)) timing_stop(queue, command, status == ANYDEV_OK);
  timeline_bump(queue->device);
  os_unlock(queue->lock);
  if (UNLIKELY(queue->is_timed)) timing_report_finished(queue);
  return status;
}
