// Allocations and imports, and the commands that move their bytes.
#include "bindings/python/native/call.h"

#include <stdlib.h>

#include "bindings/python/native/owner.h"

#define MEMORY_CAPSULE "anydev.memory"

struct memory {
  void *pointer;
  struct owner *import_node; // NULL for an allocation
  PyObject *reader;          // a queue that another library may be using the memory on, or NULL
};

static void destroy(struct memory *memory) {
  if (memory->reader) {
    // A free goes behind all that anydev has submitted, and an event goes behind the other's work.
    anydev_event *event;
    anydev_event_record(PyCapsule_GetPointer(memory->reader, QUEUE_CAPSULE), &event);
    anydev_event_destroy(event);
    Py_DECREF(memory->reader);
  }
  if (memory->import_node) {
    owner_end_import(memory->import_node, memory->pointer);
  } else {
    anydev_free(memory->pointer);
  }
  free(memory);
}

static void destroy_capsule(PyObject *capsule) {
  destroy(PyCapsule_GetPointer(capsule, MEMORY_CAPSULE));
}

// Takes over `memory`. The result is its capsule and its address.
static PyObject *wrap(struct memory *memory, bool is_made) {
  PyObject *capsule = is_made ? PyCapsule_New(memory, MEMORY_CAPSULE, destroy_capsule) : NULL;
  if (capsule) return Py_BuildValue("NN", capsule, PyLong_FromVoidPtr(memory->pointer));
  destroy(memory);
  return NULL;
}

static PyObject *alloc(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_device *device;
  int kind;
  size_t size;
  if (!PyArg_ParseTuple(args, "O&iO&", as_device, &device, &kind, as_size, &size)) return NULL;
  struct memory *memory = calloc(1, sizeof *memory);
  if (!memory) return PyErr_NoMemory();
  return wrap(memory, CALL(anydev_alloc(device, (anydev_memory_kind)kind, size, &memory->pointer)));
}

static PyObject *memory_import(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_device *device;
  int kind;
  PyObject *owner;
  anydev_foreign_memory foreign = {.struct_size = sizeof foreign, .release = owner_release};
  if (!PyArg_ParseTuple(args, "O&iO&O&O", as_device, &device, &kind, as_address, &foreign.address,
                        as_size, &foreign.size, &owner)) {
    return NULL;
  }
  struct memory *memory = calloc(1, sizeof *memory);
  if (!memory) return PyErr_NoMemory();
  foreign.kind = (anydev_memory_kind)kind;
  bool is_imported = (memory->import_node = owner_hold(owner)) &&
                     (foreign.user_data = owner_hold(owner)) &&
                     CALL(anydev_memory_import(device, &foreign, &memory->pointer));
  if (!is_imported && foreign.user_data) owner_release(foreign.user_data);
  return wrap(memory, is_imported);
}

static PyObject *memory_set_reader(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *capsule;
  PyObject *queue;
  struct memory *memory;
  if (!PyArg_ParseTuple(args, "OO", &capsule, &queue) ||
      !as_handle(capsule, MEMORY_CAPSULE, &memory) || !as_queue(queue, &(anydev_queue *){NULL})) {
    return NULL;
  }
  if (!memory->reader) memory->reader = Py_NewRef(queue);
  return Py_NewRef(Py_None);
}

// The start of the allocation or import that holds an address, or 0.
// It keeps the GIL, and so cannot run beside the free of an import.
static PyObject *pointer_base(PyObject *Py_UNUSED(module), PyObject *number) {
  void *pointer;
  anydev_pointer_info info;
  if (!as_address(number, &pointer)) return NULL;
  return PyLong_FromVoidPtr(anydev_pointer_query(pointer, &info) == ANYDEV_OK ? info.base : NULL);
}

static PyObject *copy(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_queue *queue;
  void *to;
  void *from;
  size_t size;
  return none_if(PyArg_ParseTuple(args, "O&O&O&O&", as_queue, &queue, as_address, &to, as_address,
                                  &from, as_size, &size) &&
                 SUBMIT(anydev_copy(queue, to, from, size)));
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

PyMethodDef memory_functions[] = {
    FUNCTION(alloc, VARARGS),
    FUNCTION(memory_import, VARARGS),
    FUNCTION(memory_set_reader, VARARGS),
    FUNCTION(pointer_base, O),
    FUNCTION(copy, VARARGS),
    FUNCTION(fill, VARARGS),
    {0},
};
