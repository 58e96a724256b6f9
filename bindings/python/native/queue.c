// Queues and events, and the one wait that a signal can interrupt.
#include "bindings/python/native/call.h"

#include <stdlib.h>

#include "bindings/python/native/owner.h"

// How long a signal may go unnoticed.
static const uint64_t WAIT_SLICE_NS = 50000000;

// ---- Queues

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

static PyObject *queue_close(PyObject *Py_UNUSED(module), PyObject *capsule) {
  if (!as_queue(capsule, &(anydev_queue *){NULL})) return NULL;
  struct ownership *ownership = PyCapsule_GetContext(capsule);
  if (ownership) ownership->is_closed = true;
  return Py_NewRef(Py_None);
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

static PyObject *queue_sync(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_queue *queue;
  return none_if(as_queue(capsule, &queue) && CALL(anydev_queue_sync(queue)));
}

// ---- Events

DEFINE_HANDLE(event)

static PyObject *event_record(PyObject *Py_UNUSED(module), PyObject *queue_capsule) {
  anydev_queue *queue;
  anydev_event *event;
  if (!as_queue(queue_capsule, &queue) || !CALL(anydev_event_record(queue, &event))) return NULL;
  return wrap_event(event);
}

static anydev_status wait_once(anydev_event *event, uint64_t timeout_ns, bool *has_finished) {
  anydev_status status = anydev_event_wait(event, timeout_ns);
  *has_finished = status != ANYDEV_ERROR_TIMEOUT;
  return *has_finished ? status : ANYDEV_OK;
}

// Returns whether the work finished in time.
static PyObject *event_wait(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_event *event;
  uint64_t left;
  if (!PyArg_ParseTuple(args, "O&O&", as_event, &event, as_u64, &left)) return NULL;
  for (;;) {
    uint64_t slice = left < WAIT_SLICE_NS ? left : WAIT_SLICE_NS;
    bool has_finished;
    if (!CALL(wait_once(event, slice, &has_finished))) return NULL;
    left -= slice;
    if (has_finished || left == 0) return PyBool_FromLong(has_finished);
    if (PyErr_CheckSignals() < 0) return NULL;
  }
}

static PyObject *queue_wait_event(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_queue *queue;
  anydev_event *event;
  return none_if(PyArg_ParseTuple(args, "O&O&", as_queue, &queue, as_event, &event) &&
                 CALL(anydev_queue_wait_event(queue, event)));
}

static PyObject *event_elapsed(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_event *start;
  anydev_event *end;
  uint64_t nanoseconds;
  if (!PyArg_ParseTuple(args, "O&O&", as_event, &start, as_event, &end) ||
      !CALL(anydev_event_elapsed(start, end, &nanoseconds))) {
    return NULL;
  }
  return PyLong_FromUnsignedLongLong(nanoseconds);
}

PyMethodDef queue_functions[] = {
    FUNCTION(queue_create, VARARGS),
    FUNCTION(queue_close, O),
    FUNCTION(default_queue, O),
    FUNCTION(queue_sync, O),
    FUNCTION(event_record, O),
    FUNCTION(event_wait, VARARGS),
    FUNCTION(queue_wait_event, VARARGS),
    FUNCTION(event_elapsed, VARARGS),
    {0},
};
