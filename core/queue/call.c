// Calling the application back in a queue's order.
#include <stdlib.h>

#include "core/device/current.h"
#include "core/queue/mirror.h"
#include "core/queue/submit.h"

struct callback {
  int (*function)(void *user_data);
  void *user_data;
};

// One submission of a callback. A lost device may never run it, so it does not free itself.
struct call {
  struct callback callback;
  anydev_queue *queue;
  uint64_t position;
  struct deferred deferred;
};

static void make_call(void *context) {
  const struct call *call = context;
  is_in_callback = true;
  int result = call->callback.function(call->callback.user_data);
  is_in_callback = false;
  if (result == 0) return;
  char *saved = error_save();
  failures_add(&call->queue->failures,
               fail(ANYDEV_ERROR_BACKEND, "%s: a function given to anydev_queue_call returned %d",
                    call->queue->device->info.id, result),
               call->position);
  error_restore(saved, ANYDEV_OK);
}

// It keeps the queue's lock, so that no other thread's command can get ahead of the call. That
// rules out a sync, which will still report any failure of the work.
static anydev_status wait_under_lock(const anydev_queue *queue) {
  anydev_device *device = queue->device;
  if (!device_has_queues(device)) return ANYDEV_OK;
  anydev_plugin_event *event = NULL;
  TRY(device_result(device, CALL_SLOT(device, event_record, queue->native, &event)));
  anydev_status status = CALL_SLOT(device, event_wait, event, ANYDEV_FOREVER);
  CALL_VOID_SLOT(device, event_destroy, event);
  if (status == ANYDEV_ERROR_DEVICE_LOST) return device_fail(device, status);
  error_forget_from_plugin();
  return device_require(device);
}

static anydev_status call_plugin(anydev_queue *queue, struct call *call) {
  anydev_device *device = queue->device;
  mirror_write_back(queue);
  call->position = queue_position(queue) + 1;
  anydev_status status =
      CALL_OPTIONAL_SLOT(device, call, device->native, queue->native, make_call, call);
  if (status == ANYDEV_OK) queue_note_call(queue);
  if (!plugin_declined(status)) return device_result(device, status);
  TRY(wait_under_lock(queue));
  make_call(call);
  return ANYDEV_OK;
}

static void release(struct deferred *deferred) {
  free(CONTAINER_OF(deferred, struct call, deferred));
}

static anydev_status run(anydev_queue *queue, const struct command *command) {
  struct call *call = malloc(sizeof *call);
  if (!call) return fail_no_memory();
  *call = (struct call){*(const struct callback *)command->data, .queue = queue};
  anydev_status status = queue_begin(queue, command);
  if (status == ANYDEV_OK) status = queue_end(queue, call_plugin(queue, call));
  timeline_defer(queue->device, &call->deferred, release);
  return status;
}

anydev_status anydev_queue_call(anydev_queue *queue, int (*function)(void *user_data),
                                void *user_data) {
  REQUIRE_HANDLE(queue);
  if (!function) return fail_null("function");
  struct callback callback = {function, user_data};
  struct command command = {run, "call", .data = &callback, .data_size = sizeof callback};
  return queue_submit(queue, &command, __func__);
}
