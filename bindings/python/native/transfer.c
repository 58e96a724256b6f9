// The commands that move bytes: on a device, and between an array and the host.
#include "bindings/python/native/call.h"

#include <string.h>

#include "bindings/python/native/array.h"
#include "bindings/python/native/order.h"

static PyObject *copy(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_queue *queue;
  void *to;
  void *from;
  size_t size;
  return none_if(PyArg_ParseTuple(args, "O&O&O&O&", as_queue, &queue, as_address, &to, as_address,
                                  &from, as_size, &size) &&
                 SUBMIT(anydev_copy(queue, to, from, size)));
}

static PyObject *copy_2d(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_queue *queue;
  void *to;
  size_t to_pitch;
  void *from;
  size_t from_pitch;
  size_t row_bytes;
  size_t rows;
  return none_if(PyArg_ParseTuple(args, "O&O&O&O&O&O&O&", as_queue, &queue, as_address, &to,
                                  as_size, &to_pitch, as_address, &from, as_size, &from_pitch,
                                  as_size, &row_bytes, as_size, &rows) &&
                 SUBMIT(anydev_copy_2d(queue, to, to_pitch, from, from_pitch, row_bytes, rows)));
}

static PyObject *fill(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_queue *queue;
  void *to;
  const char *pattern;
  Py_ssize_t pattern_size;
  size_t size;
  return none_if(PyArg_ParseTuple(args, "O&O&y#O&", as_queue, &queue, as_address, &to, &pattern,
                                  &pattern_size, as_size, &size) &&
                 SUBMIT(anydev_fill(queue, to, pattern, (size_t)pattern_size, size)));
}

// ---- With the host. The array is contiguous, and as large as the buffer.

// Above it, the driver overlaps the steps of its own staging, and is quicker.
enum { MAX_STAGED_BYTES = 1 << 20 };

struct transfer {
  struct queue *queue;
  struct array *array;
  Py_buffer host;
};

// With plain memory the copy has ended by now. But the buffer may lie in memory of anydev's.
static anydev_status copy_to_the_end(anydev_queue *queue, void *to, const void *from,
                                     const Py_buffer *host) {
  anydev_status status = anydev_copy(queue, to, from, (size_t)host->len);
  anydev_pointer_info info;
  if (status != ANYDEV_OK || anydev_pointer_query(host->buf, &info) != ANYDEV_OK) return status;
  anydev_event *event;
  status = anydev_event_record(queue, &event);
  if (status == ANYDEV_OK) status = anydev_event_wait(event, ANYDEV_FOREVER);
  anydev_event_destroy(event);
  return status;
}

// The copy would wait for the same work as this does first, deaf to signals.
static bool copy_directly(const struct transfer *transfer, void *to, const void *from) {
  struct queue *queue = transfer->queue;
  if (queue_may_be_busy(queue) && !queue_await_end(queue)) return false;
  anydev_queue *native;
  PyObject *handle = memory_await(transfer->array->memory) ? queue_hold(queue, &native) : NULL;
  bool is_copied = handle && SUBMIT(copy_to_the_end(native, to, from, &transfer->host));
  Py_XDECREF(handle);
  return is_copied;
}

static bool should_stage(const struct transfer *transfer, anydev_pointer_info *info) {
  size_t size = (size_t)transfer->host.len;
  if (size == 0 || size > MAX_STAGED_BYTES) return false;
  if (anydev_pointer_query(transfer->array->address, info) != ANYDEV_OK) return false;
  const anydev_device_info *device = anydev_device_get_info(info->device);
  return info->kind == ANYDEV_MEMORY_DEVICE && device->has_native_host &&
         !device->is_host_processor;
}

// A copy to pinned memory goes in behind the array's work, so the host waits only once.
static bool download_through(const struct transfer *transfer, void *pinned) {
  size_t size = (size_t)transfer->host.len;
  struct memory *memory = transfer->array->memory;
  struct submission submission = {.queue = transfer->queue,
                                  .memories = Py_BuildValue("[O]", memory)};
  bool is_copied = submission.memories &&
                   ORDERED(&submission, anydev_copy(submission.native, pinned,
                                                    transfer->array->address, size)) &&
                   memory_await(memory);
  Py_XDECREF(submission.memories);
  if (is_copied) memcpy(transfer->host.buf, pinned, size);
  return is_copied;
}

static bool download_the_quickest_way(const struct transfer *transfer) {
  anydev_pointer_info info;
  void *pinned = NULL;
  if (should_stage(transfer, &info) &&
      !CALL(anydev_alloc(info.device, ANYDEV_MEMORY_HOST, (size_t)transfer->host.len, &pinned)) &&
      !forgive_status()) {
    return false;
  }
  if (!pinned) return copy_directly(transfer, transfer->host.buf, transfer->array->address);
  bool is_copied = download_through(transfer, pinned);
  anydev_free(pinned);
  return is_copied;
}

static bool read_transfer(PyObject *const *args, int flags, struct transfer *transfer) {
  transfer->queue = (struct queue *)args[0];
  transfer->array = (struct array *)args[1];
  return require_type(args[0], queue_type) && require_type(args[1], array_type) &&
         PyObject_GetBuffer(args[2], &transfer->host, flags) == 0;
}

// upload(queue, array, buffer)
static PyObject *upload(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  struct transfer transfer;
  if (!require_count(count, 3) || !read_transfer(args, PyBUF_SIMPLE, &transfer)) return NULL;
  bool is_copied = copy_directly(&transfer, transfer.array->address, transfer.host.buf);
  PyBuffer_Release(&transfer.host);
  return none_if(is_copied);
}

// download(queue, array, buffer)
static PyObject *download(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  struct transfer transfer;
  if (!require_count(count, 3) || !read_transfer(args, PyBUF_WRITABLE, &transfer)) return NULL;
  bool is_copied = download_the_quickest_way(&transfer);
  PyBuffer_Release(&transfer.host);
  return none_if(is_copied);
}

PyMethodDef transfer_functions[] = {
    FUNCTION(copy, VARARGS),    FUNCTION(copy_2d, VARARGS),   FUNCTION(fill, VARARGS),
    FUNCTION(upload, FASTCALL), FUNCTION(download, FASTCALL), {0},
};
