#include "bindings/python/native/event.h"

#include "base/numbers.h"
#include "base/os/clock.h"

// How long a signal may go unnoticed.
static const uint64_t WAIT_SLICE_NS = 50000000;

// A wait with a timeout soon sleeps between its polls, and wakes late. A GPU's driver would spin,
// and so do we, until that lateness no longer counts.
static const uint64_t SPIN_NS = 20000000;

DEFINE_HANDLE(event)

// The capsule's context is its device.
PyObject *event_record(anydev_queue *queue) {
  anydev_event *event;
  PyObject *capsule = CALL(anydev_event_record(queue, &event)) ? wrap_event(event) : NULL;
  if (capsule) PyCapsule_SetContext(capsule, anydev_queue_device(queue));
  return capsule;
}

static anydev_status spin(anydev_event *event, uint64_t timeout_ns) {
  anydev_status status = anydev_event_wait(event, 0);
  if (status != ANYDEV_ERROR_TIMEOUT) return status;
  for (uint64_t end = os_now_ns() + timeout_ns;
       status == ANYDEV_ERROR_TIMEOUT && os_now_ns() < end;) {
    status = anydev_event_wait(event, 0);
  }
  return status;
}

static anydev_status unless_timeout(anydev_status status, bool *has_finished) {
  *has_finished = status != ANYDEV_ERROR_TIMEOUT;
  return *has_finished ? status : ANYDEV_OK;
}

static bool wait_at_most(PyObject *capsule, uint64_t left, bool *has_finished) {
  anydev_event *event;
  if (!as_event(capsule, &event)) return false;
  bool spins = !anydev_device_get_info(PyCapsule_GetContext(capsule))->is_host_processor;
  for (;; spins = false) {
    uint64_t slice = MIN(left, spins ? SPIN_NS : WAIT_SLICE_NS);
    if (!CALL(unless_timeout((spins ? spin : anydev_event_wait)(event, slice), has_finished))) {
      return false;
    }
    left -= slice;
    if (*has_finished || left == 0) return true;
    if (PyErr_CheckSignals() < 0) return false;
  }
}

bool event_await(PyObject *event) {
  bool has_finished;
  return wait_at_most(event, ANYDEV_FOREVER, &has_finished);
}

bool event_precede(PyObject *event, anydev_queue *queue) {
  anydev_event *handle;
  if (!as_event(event, &handle)) return false;
  bool is_foreign = PyCapsule_GetContext(event) != anydev_queue_device(queue);
  if (is_foreign && !event_await(event) && !forgive_status()) return false;
  return CALL(anydev_queue_wait_event(queue, handle));
}

// Returns whether the work finished in time.
static PyObject *event_wait(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *event;
  uint64_t timeout_ns;
  bool has_finished;
  if (!PyArg_ParseTuple(args, "OO&", &event, as_u64, &timeout_ns) ||
      !wait_at_most(event, timeout_ns, &has_finished)) {
    return NULL;
  }
  return PyBool_FromLong(has_finished);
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

PyMethodDef event_functions[] = {
    FUNCTION(event_wait, VARARGS),
    FUNCTION(event_elapsed, VARARGS),
    {0},
};
