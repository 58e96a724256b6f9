#include "bindings/python/native/call.h"

#include <assert.h>
#include <string.h>

#include "base/os/process.h"
#include "base/os/thread.h"
#include "bindings/python/native/owner.h"

static PyObject *error_from_status, *error_type;
static OS_THREAD_LOCAL PyThreadState *suspended;

static void forget_other_threads(void) {
  threads_submitting = 0;
}

bool calls_init(void) {
  os_at_fork(NULL, NULL, forget_other_threads);
  PyObject *errors = PyImport_ImportModule("anydev._errors");
  if (!errors) return false;
  error_from_status = PyObject_GetAttrString(errors, "from_status");
  error_type = error_from_status ? PyObject_GetAttrString(errors, "Error") : NULL;
  Py_DECREF(errors);
  return error_type != NULL;
}

PyObject *decode(const char *text) {
  return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

PyObject *none_if(bool has_succeeded) {
  return has_succeeded ? Py_NewRef(Py_None) : NULL;
}

// ---- Exceptions

// Takes over the message, which is NULL if making it has raised something else.
static bool raise_message(anydev_status status, PyObject *message) {
  PyObject *error =
      PyObject_CallFunction(error_from_status, "sN", anydev_status_name(status), message);
  if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
  Py_XDECREF(error);
  return false;
}

bool raise_status(anydev_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  PyObject *message = PyUnicode_FromFormatV(format, arguments);
  va_end(arguments);
  return raise_message(status, message);
}

bool forgive_status(void) {
  if (!PyErr_ExceptionMatches(error_type)) return false;
  PyErr_Clear();
  return true;
}

struct exception exception_save(void) {
  struct exception saved;
  PyErr_Fetch(&saved.type, &saved.value, &saved.traceback);
  return saved;
}

void exception_restore(struct exception saved) {
  if (saved.type) PyErr_Restore(saved.type, saved.value, saved.traceback);
}

// ---- Calls

static bool conclude(anydev_status status) {
  // Before any Python code runs, since that could fail in anydev too.
  PyObject *message = status == ANYDEV_OK ? NULL : decode(anydev_last_error());
  owner_collect();
  return status == ANYDEV_OK || raise_message(status, message);
}

void call_begin(void) {
  suspended = PyEval_SaveThread();
}

bool call_end(anydev_status status) {
  PyEval_RestoreThread(suspended);
  return conclude(status);
}

void submit_begin(void) {
  threads_submitting++;
  call_begin();
}

bool submit_end(anydev_status status) {
  PyEval_RestoreThread(suspended);
  assert(threads_submitting > 0);
  threads_submitting--;
  return conclude(status);
}

// ---- Arguments

int as_handle(PyObject *capsule, const char *name, void *handle) {
  void *pointer = PyCapsule_GetPointer(capsule, name);
  memcpy(handle, &pointer, sizeof pointer);
  return pointer != NULL;
}

int as_device(PyObject *capsule, void *device) {
  return as_handle(capsule, DEVICE_CAPSULE, device);
}

int as_kernel(PyObject *capsule, void *kernel) {
  return as_handle(capsule, KERNEL_CAPSULE, kernel);
}

int as_queue(PyObject *capsule, void *queue) {
  return as_handle(capsule, QUEUE_CAPSULE, queue);
}

int as_address(PyObject *number, void *address) {
  *(void **)address = PyLong_AsVoidPtr(number);
  return !PyErr_Occurred();
}

// Python's own "K" and "n" would let a number wrap, or be negative.
int as_size(PyObject *number, void *size) {
  *(size_t *)size = PyLong_AsSize_t(number);
  return !PyErr_Occurred();
}

int as_u64(PyObject *number, void *value) {
  *(uint64_t *)value = PyLong_AsUnsignedLongLong(number);
  return !PyErr_Occurred();
}

bool require_count(Py_ssize_t given, Py_ssize_t count) {
  if (given == count) return true;
  PyErr_Format(PyExc_TypeError, "expected %zd arguments, not %zd", count, given);
  return false;
}

bool require_type(PyObject *object, PyTypeObject *type) {
  if (PyObject_TypeCheck(object, type)) return true;
  PyObject *name = PyType_GetName(type);
  if (name) PyErr_Format(PyExc_TypeError, "expected a %U, not %R", name, object);
  Py_XDECREF(name);
  return false;
}

// ---- Types

PyTypeObject *type_add(PyObject *module, PyType_Spec *spec) {
  PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
  if (type && PyModule_AddType(module, type) < 0) Py_CLEAR(type);
  return type;
}

void object_destroy(void *object) {
  PyTypeObject *type = Py_TYPE((PyObject *)object);
  freefunc release = __extension__(freefunc) PyType_GetSlot(type, Py_tp_free);
  release(object);
  Py_DECREF((PyObject *)type);
}
