// Work that another client put in a queue may fail, as by waiting for a user event that does. The
// driver then drops the commands behind it, but clFinish succeeds, and only their events tell. So
// wherever there may be such work, a marker follows it as a witness.
#include <string.h>

#include "plugins/common/host.h"
#include "plugins/opencl/opencl.h"

void witnesses_question(anydev_plugin_queue *queue) {
  if (!atomic_load(&queue->has_witnesses)) return;
  const struct opencl_api *api = &queue->device->api;
  pthread_mutex_lock(&queue->device->lock);
  cl_event *markers = (void *)queue->witnesses.data;
  size_t count = queue->witnesses.size / sizeof(cl_event);
  size_t ended = 0;
  for (cl_int state = CL_COMPLETE; ended < count; ended++) {
    api->clGetEventInfo(markers[ended], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                        NULL);
    if (state > CL_COMPLETE) break;
    if (state < 0) atomic_compare_exchange_strong(&queue->failure, &(cl_int){CL_SUCCESS}, state);
    api->clReleaseEvent(markers[ended]);
  }
  queue->witnesses.size = (count - ended) * sizeof(cl_event);
  memmove(markers, markers + ended, queue->witnesses.size);
  atomic_store(&queue->has_witnesses, ended < count);
  pthread_mutex_unlock(&queue->device->lock);
}

anydev_status witnesses_add(anydev_plugin_queue *queue) {
  const struct opencl_api *api = &queue->device->api;
  witnesses_question(queue);
  cl_event marker;
  TRY(CALL(api, clEnqueueMarkerWithWaitList, queue->handle, 0, NULL, &marker));
  pthread_mutex_lock(&queue->device->lock);
  buffer_append(&queue->witnesses, &marker, sizeof(cl_event));
  anydev_status status = buffer_status(&queue->witnesses);
  queue->witnesses.failed = false;
  atomic_store(&queue->has_witnesses, queue->witnesses.size != 0);
  pthread_mutex_unlock(&queue->device->lock);
  if (status != ANYDEV_OK) api->clReleaseEvent(marker);
  return status;
}

void witnesses_dismiss(anydev_plugin_queue *queue) {
  const cl_event *markers = (void *)queue->witnesses.data;
  for (size_t i = 0; i < queue->witnesses.size / sizeof(cl_event); i++) {
    queue->device->api.clReleaseEvent(markers[i]);
  }
  buffer_free(&queue->witnesses);
  atomic_store(&queue->has_witnesses, false);
}
