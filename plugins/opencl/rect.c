// Copies between buffers and the host, of one row or of several.
#include "plugins/opencl/opencl.h"

static anydev_status enqueue_row(const anydev_plugin_queue *queue, const anydev_plugin_copy *copy,
                                 struct place to, struct place from, size_t row) {
  const struct opencl_api *api = &queue->device->api;
  size_t to_offset = to.offset + row * copy->to_pitch;
  size_t from_offset = from.offset + row * copy->from_pitch;
  if (!from.buffer) {
    return CALL(api, clEnqueueWriteBuffer, queue->handle, to.buffer, CL_FALSE, to_offset,
                copy->row_bytes, (const char *)copy->from.address + from_offset, 0, NULL, NULL);
  }
  if (!to.buffer) {
    return CALL(api, clEnqueueReadBuffer, queue->handle, from.buffer, CL_FALSE, from_offset,
                copy->row_bytes, (char *)copy->to.address + to_offset, 0, NULL, NULL);
  }
  return CALL(api, clEnqueueCopyBuffer, queue->handle, from.buffer, to.buffer, from_offset,
              to_offset, copy->row_bytes, 0, NULL, NULL);
}

static cl_int enqueue_first_rows(const anydev_plugin_queue *queue, const anydev_plugin_copy *copy,
                                 struct place to, struct place from, size_t rows) {
  const struct opencl_api *api = &queue->device->api;
  const size_t to_origin[3] = {to.offset, 0, 0};
  const size_t from_origin[3] = {from.offset, 0, 0};
  const size_t region[3] = {copy->row_bytes, rows, 1};
  if (!from.buffer) {
    return api->clEnqueueWriteBufferRect(queue->handle, to.buffer, CL_FALSE, to_origin, from_origin,
                                         region, copy->to_pitch, 0, copy->from_pitch, 0,
                                         copy->from.address, 0, NULL, NULL);
  }
  if (!to.buffer) {
    return api->clEnqueueReadBufferRect(queue->handle, from.buffer, CL_FALSE, from_origin,
                                        to_origin, region, copy->from_pitch, 0, copy->to_pitch, 0,
                                        copy->to.address, 0, NULL, NULL);
  }
  return api->clEnqueueCopyBufferRect(queue->handle, from.buffer, to.buffer, from_origin, to_origin,
                                      region, copy->from_pitch, 0, copy->to_pitch, 0, 0, NULL,
                                      NULL);
}

static bool suits_a_rectangle(const anydev_plugin_device *device, const anydev_plugin_copy *copy,
                              struct place to, struct place from) {
  if (copy->rows == 1 || MAX(copy->to_pitch, copy->from_pitch) > INT32_MAX) return false;
  if (!to.buffer || !from.buffer) return true;
  // OpenCL allows a copy within a buffer only one pitch.
  if (to.buffer == from.buffer && copy->to_pitch != copy->from_pitch) return false;
  return !device->is_frail || device->tier->has_addresses;
}

// The core has checked the rows, but a driver may be stricter. NVIDIA's wants room for the gap
// after the last one.
static bool is_refusal(cl_int error) {
  return error == CL_INVALID_VALUE || error == CL_MEM_COPY_OVERLAP;
}

anydev_status rect_enqueue(const anydev_plugin_queue *queue, const anydev_plugin_copy *copy,
                           struct place to, struct place from) {
  size_t done = 0;
  if (suits_a_rectangle(queue->device, copy, to, from)) {
    done = copy->rows;
    cl_int error = enqueue_first_rows(queue, copy, to, from, done);
    if (is_refusal(error)) error = enqueue_first_rows(queue, copy, to, from, --done);
    if (is_refusal(error)) {
      done = 0;
    } else {
      TRY(opencl_check("copying a rectangle", error));
    }
  }
  for (; done < copy->rows; done++) {
    TRY(enqueue_row(queue, copy, to, from, done));
  }
  return ANYDEV_OK;
}
