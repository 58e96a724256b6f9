// Crossing between Python and the library: the GIL, errors and arguments.
#pragma once

#include <Python.h>
#include <anydev/anydev.h>
#include <stdbool.h>

#define DEVICE_CAPSULE "anydev.device"
#define QUEUE_CAPSULE "anydev.queue"

// Makes a call without the GIL. If it fails, the result is false and an exception is set.
#define CALL(call) (call_begin(), call_end(call))

// The same, for a call that is given addresses.
#define SUBMIT(call) (submit_begin(), submit_end(call))

void call_begin(void);
bool call_end(anydev_status status);
void submit_begin(void);
bool submit_end(anydev_status status);

bool calls_init(void);

// Py_RETURN_NONE would not do: in the headers of Python 3.12 it takes no reference, even for 3.11.
PyObject *none_if(bool has_succeeded);

PyObject *decode(const char *text); // whatever bytes a driver has put in it

// Converters for "O&".
int as_handle(PyObject *capsule, const char *name, void *handle);
int as_device(PyObject *capsule, void *device);
int as_queue(PyObject *capsule, void *queue);
int as_address(PyObject *number, void *address);
int as_size(PyObject *number, void *size);
int as_u64(PyObject *number, void *value);

// For an object that its capsule owns, defines the converter as_NOUN, and wrap_NOUN, which makes
// the capsule or else destroys the object.
#define DEFINE_HANDLE(noun)                                                     \
  static int as_##noun(PyObject *capsule, void *handle) {                       \
    return as_handle(capsule, "anydev." #noun, handle);                         \
  }                                                                             \
  static void destroy_##noun(PyObject *capsule) {                               \
    anydev_##noun##_destroy(PyCapsule_GetPointer(capsule, "anydev." #noun));    \
  }                                                                             \
  static PyObject *wrap_##noun(anydev_##noun *handle) {                         \
    PyObject *capsule = PyCapsule_New(handle, "anydev." #noun, destroy_##noun); \
    if (!capsule) anydev_##noun##_destroy(handle);                              \
    return capsule;                                                             \
  }

// An entry of a table of the module's functions.
#define FUNCTION(name, convention) \
  { #name, name, METH_##convention, NULL }
