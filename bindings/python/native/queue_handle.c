// Making the C library's queues, and destroying them without holding Python up.
#include "bindings/python/native/call.h"

#include <stdlib.h>

#include "bindings/python/native/owner.h"

// The context of a queue's capsule. A default queue has none.
struct ownership {
  anydev_queue *queue;
  struct owner *stream; // holds the owner of an imported queue's stream
  bool is_closed;
};

static void destroy_queue(void *argument) {
  struct ownership *ownership = argument;
  anydev_queue_destroy(ownership->queue);
  owner_release(ownership->stream);
  free(ownership);
}

// Destroying a queue waits for its work, which must hold up neither the collector nor exit. Only a
// queue that was closed is destroyed at once, since its stream may be about to go.
static void destroy_queue_capsule(PyObject *capsule) {
  struct ownership *ownership = PyCapsule_GetContext(capsule);
  if (!ownership->is_closed && PyThread_start_new_thread(destroy_queue, ownership) != -1UL) return;
  PyThreadState *state = PyEval_SaveThread();
  destroy_queue(ownership);
  PyEval_RestoreThread(state);
  owner_collect();
}

// With a stream, it is imported. `owner` is kept for as long as the queue lasts.
static PyObject *queue_create(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_device *device;
  int is_profiling;
  PyObject *stream;
  PyObject *owner;
  void *native = NULL;
  if (!PyArg_ParseTuple(args, "O&pOO", as_device, &device, &is_profiling, &stream, &owner) ||
      (stream != Py_None && !as_address(stream, &native))) {
    return NULL;
  }
  struct ownership *ownership = calloc(1, sizeof *ownership);
  if (!ownership || !(ownership->stream = owner_hold(owner))) {
    free(ownership);
    return PyErr_NoMemory();
  }
  unsigned flags = is_profiling ? ANYDEV_QUEUE_PROFILING : 0;
  anydev_queue **queue = &ownership->queue;
  bool is_made = CALL(stream == Py_None ? anydev_queue_create(device, flags, queue)
                                        : anydev_queue_import(device, native, flags, queue));
  PyObject *capsule = is_made ? PyCapsule_New(*queue, QUEUE_CAPSULE, destroy_queue_capsule) : NULL;
  if (capsule) {
    PyCapsule_SetContext(capsule, ownership);
  } else {
    destroy_queue(ownership);
  }
  return capsule;
}

// Syncs, so that the capsule can then be destroyed at once.
static PyObject *queue_close(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_queue *queue;
  if (!as_queue(capsule, &queue)) return NULL;
  struct ownership *ownership = PyCapsule_GetContext(capsule);
  if (ownership) ownership->is_closed = true;
  return none_if(CALL(anydev_queue_sync(queue)));
}

// anydev_default_queue returns no status, so the device is opened by a call that does.
static anydev_status get_default_queue(anydev_device *device, anydev_queue **queue) {
  anydev_status status = anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 0, &(void *){NULL});
  *queue = status == ANYDEV_OK ? anydev_default_queue(device) : NULL;
  return status == ANYDEV_OK && !*queue ? ANYDEV_ERROR_BACKEND : status;
}

static PyObject *default_queue(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_device *device;
  anydev_queue *queue;
  if (!as_device(capsule, &device) || !CALL(get_default_queue(device, &queue))) return NULL;
  return PyCapsule_New(queue, QUEUE_CAPSULE, NULL);
}

PyMethodDef queue_handle_functions[] = {
    FUNCTION(queue_create, VARARGS),
    FUNCTION(queue_close, O),
    FUNCTION(default_queue, O),
    {0},
};
