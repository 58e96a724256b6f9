// Verbose mode's log of each command's device time, measured with an event on either side.
#ifndef ANYDEV_QUEUE_TIMING_H
#define ANYDEV_QUEUE_TIMING_H

#include "queue/queue.h"

// Both run under the queue's lock. If the time cannot be measured, the command just goes unlogged.
void timing_start(anydev_queue *queue, struct command *command);
void timing_stop(anydev_queue *queue, struct command *command, bool was_submitted);

// Takes the queue's lock, and waits for nothing.
void timing_log_finished(anydev_queue *queue);

#endif
