// Work that another client put in a queue may fail, as by waiting for a user event that does. The
// driver then drops the commands behind it, but clFinish succeeds, and only their events tell. So
// wherever there may be such work, a marker follows it, whose event is kept.
#include "plugins/opencl/opencl.h"

void markers_poll(anydev_plugin_queue *queue) {
  if (!atomic_load(&queue->has_markers)) return;
  const struct opencl_api *api = &queue->device->api;
  os_lock(&queue->device->lock);
  const cl_event *markers = BUFFER_ITEMS(&queue->markers, cl_event);
  size_t count = BUFFER_COUNT(&queue->markers, cl_event);
  size_t ended = 0;
  for (cl_int state = CL_COMPLETE; ended < count; ended++) {
    api->clGetEventInfo(markers[ended], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                        NULL);
    if (state > CL_COMPLETE) break;
    if (state < 0) atomic_compare_exchange_strong(&queue->failure, &(cl_int){CL_SUCCESS}, state);
    api->clReleaseEvent(markers[ended]);
  }
  buffer_remove(&queue->markers, 0, ended * sizeof(cl_event));
  atomic_store(&queue->has_markers, ended < count);
  os_unlock(&queue->device->lock);
}

anydev_status markers_add(anydev_plugin_queue *queue) {
  const struct opencl_api *api = &queue->device->api;
  markers_poll(queue);
  cl_event marker;
  TRY(CALL(api, clEnqueueMarkerWithWaitList, queue->handle, 0, NULL, &marker));
  os_lock(&queue->device->lock);
  bool has_room = buffer_try_append(&queue->markers, &marker, sizeof(cl_event));
  atomic_store(&queue->has_markers, queue->markers.size != 0);
  os_unlock(&queue->device->lock);
  if (!has_room) api->clReleaseEvent(marker);
  return has_room ? ANYDEV_OK : fail_no_memory();
}

void markers_release(anydev_plugin_queue *queue) {
  BUFFER_FOR_EACH (cl_event, marker, &queue->markers) {
    queue->device->api.clReleaseEvent(*marker);
  }
  buffer_free(&queue->markers);
  atomic_store(&queue->has_markers, false);
}
