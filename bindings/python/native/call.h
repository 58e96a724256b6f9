// Crossing between Python and the library: the GIL, errors and arguments.
#pragma once

#include <Python.h>
#include <anydev/anydev.h>
#include <stdbool.h>
#include <structmember.h>

#define DEVICE_CAPSULE "anydev.device"
#define KERNEL_CAPSULE "anydev.kernel"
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

// Raises the package's exception for a status, with a message as by PyErr_Format. Gives false.
bool raise_status(anydev_status status, const char *format, ...);

// Clears the exception if it is one of the package's, and says whether it was.
bool forgive_status(void);

// An exception that is set aside while other calls are made. If there was one, it wins.
struct exception {
  PyObject *type, *value, *traceback;
};

struct exception exception_save(void);
void exception_restore(struct exception saved);

// Py_RETURN_NONE would not do: in the headers of Python 3.12 it takes no reference, even for 3.11.
PyObject *none_if(bool has_succeeded);

PyObject *decode(const char *text); // whatever bytes a driver has put in it

// Converters for "O&".
int as_handle(PyObject *capsule, const char *name, void *handle);
int as_device(PyObject *capsule, void *device);
int as_kernel(PyObject *capsule, void *kernel);
int as_queue(PyObject *capsule, void *queue);
int as_address(PyObject *number, void *address);
int as_size(PyObject *number, void *size);
int as_u64(PyObject *number, void *value);

// For the functions that take their arguments unparsed, because they are called so often.
bool require_count(Py_ssize_t given, Py_ssize_t count);
bool require_type(PyObject *object, PyTypeObject *type);

// Makes a type, and adds it to the module. object_destroy ends the destructor of one of its
// objects.
PyTypeObject *type_add(PyObject *module, PyType_Spec *spec);
void object_destroy(void *object);

// ISO C has no conversion from a function to the `void *` of a slot.
#define SLOT(name, function) \
  { Py_##name, __extension__(void *)(function) }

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
  { #name, (PyCFunction)(void (*)(void))(name), METH_##convention, NULL }
