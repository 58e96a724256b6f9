// Queues and events.
#include "plugins/hip/backend.h"

#include "plugins/common/streams/events.h"
#include "plugins/common/streams/queues.h"

// NULL is the default stream of whichever device is current.
static anydev_status check_stream(anydev_plugin_device *device, hip_stream *stream) {
  if (!*stream || device->api.hipGetStreamDeviceId(*stream) == device->ordinal) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "the stream is not this device's");
}

static void expect_foreign_work(anydev_plugin_device *device) {
  (void)device;
}

struct call {
  void (*function)(void *context);
  void *context;
};

static void make_call(hip_stream stream, hip_result result, void *kept) {
  struct call call = *(struct call *)kept;
  (void)stream;
  free(kept);
  if (result == hipSuccess) call.function(call.context);
}

// ROCm 5.2 has only this older form.
anydev_status gpu_call(anydev_plugin_device *device, anydev_plugin_queue *queue,
                       void (*function)(void *context), void *context) {
  struct call *call = malloc(sizeof *call);
  if (!call) return fail_no_memory();
  *call = (struct call){function, context};
  anydev_status status = CALL(device, hipStreamAddCallback, queue->stream, make_call, call, 0);
  if (status != ANYDEV_OK) free(call);
  return status; // NOLINT(clang-analyzer-unix.Malloc): make_call frees it
}
