// Making and opening DLPack capsules. The layouts are those of DLPack 1.0, which Debian 12's header
// predates.
#include "bindings/python/native/call.h"

#include <stdlib.h>

struct tensor {
  void *data;
  int32_t device_type, device_id;
  int32_t ndim;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides; // in elements; NULL strides are those of a C array
  uint64_t byte_offset;
};

struct legacy {
  struct tensor tensor;
  void *context;
  void (*deleter)(struct legacy *self);
};

struct versioned {
  uint32_t major, minor;
  void *context;
  void (*deleter)(struct versioned *self);
  uint64_t flags;
  struct tensor tensor;
};

// A consumer that takes a capsule renames it, and must then call the deleter.
static const struct {
  const char *offered, *taken, *held;
} names[] = {{"dltensor", "used_dltensor", "anydev.tensor"},
             {"dltensor_versioned", "used_dltensor_versioned", "anydev.tensor_versioned"}};

// For a capsule that was never taken, and for the one that holds what we took.
static void destroy_capsule(PyObject *capsule) {
  const char *name = PyCapsule_GetName(capsule);
  PyObject *type;
  PyObject *value;
  PyObject *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  if (name == names[0].offered || name == names[0].held) {
    struct legacy *managed = PyCapsule_GetPointer(capsule, name);
    if (managed->deleter) managed->deleter(managed);
  } else if (name == names[1].offered || name == names[1].held) {
    struct versioned *managed = PyCapsule_GetPointer(capsule, name);
    if (managed->deleter) managed->deleter(managed);
  }
  PyErr_Restore(type, value, traceback);
}

// ---- Out

struct export {
  union { // first, so that a deleter's argument is the export
    struct legacy legacy;
    struct versioned versioned;
  };
  PyObject *owner;
  int64_t dims[]; // the shape, then the strides
};

// A consumer may call this on any thread, and after Python has gone.
static void end_export(struct export *export) {
  if (Py_IsInitialized()) {
    PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF(export->owner);
    PyGILState_Release(state);
  }
  free(export);
}

static void delete_legacy(struct legacy *managed) {
  end_export((struct export *)managed);
}

static void delete_versioned(struct versioned *managed) {
  end_export((struct export *)managed);
}

static bool read_numbers(PyObject *tuple, int64_t *numbers, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    PyObject *number = PyTuple_GetItem(tuple, i);
    if (number) numbers[i] = PyLong_AsLongLong(number);
    if (PyErr_Occurred()) return false;
  }
  return true;
}

// With flags of -1, the capsule is of the form that has neither flags nor a version.
static PyObject *dlpack_export(PyObject *Py_UNUSED(module), PyObject *args) {
  struct tensor tensor = {0};
  PyObject *owner;
  PyObject *shape;
  PyObject *strides;
  int flags;
  if (!PyArg_ParseTuple(args, "OO&(ii)(bbH)O!O!i", &owner, as_address, &tensor.data,
                        &tensor.device_type, &tensor.device_id, &tensor.code, &tensor.bits,
                        &tensor.lanes, &PyTuple_Type, &shape, &PyTuple_Type, &strides, &flags)) {
    return NULL;
  }
  tensor.ndim = (int32_t)PyTuple_Size(shape);
  struct export *export = malloc(sizeof *export + 2 * (size_t)tensor.ndim * sizeof(int64_t));
  if (!export) return PyErr_NoMemory();
  export->owner = Py_NewRef(owner);
  tensor.shape = export->dims;
  tensor.strides = export->dims + tensor.ndim;
  if (flags < 0) {
    export->legacy = (struct legacy){tensor, NULL, delete_legacy};
  } else {
    export->versioned = (struct versioned){1, 0, NULL, delete_versioned, (uint64_t)flags, tensor};
  }
  bool is_read = read_numbers(shape, tensor.shape, tensor.ndim) &&
                 read_numbers(strides, tensor.strides, tensor.ndim);
  PyObject *capsule =
      is_read ? PyCapsule_New(export, names[flags >= 0].offered, destroy_capsule) : NULL;
  if (!capsule) end_export(export);
  return capsule;
}

// ---- In

static PyObject *tuple_of(const int64_t *numbers, int32_t count) {
  PyObject *tuple = PyTuple_New(count);
  for (int32_t i = 0; tuple && i < count; i++) {
    PyObject *number = PyLong_FromLongLong(numbers[i]);
    if (!number || PyTuple_SetItem(tuple, i, number) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

// The first item of the result owns the tensor.
static PyObject *dlpack_import(PyObject *Py_UNUSED(module), PyObject *capsule) {
  bool has_version = PyCapsule_IsValid(capsule, names[1].offered);
  if (!has_version && !PyCapsule_IsValid(capsule, names[0].offered)) {
    return PyErr_Format(PyExc_BufferError, "%R is not an unused DLPack capsule", capsule);
  }
  void *managed = PyCapsule_GetPointer(capsule, names[has_version].offered);
  if (!managed) return NULL;
  const struct versioned *versioned = has_version ? managed : NULL;
  if (versioned && versioned->major != 1) {
    return PyErr_Format(PyExc_BufferError, "the tensor is of DLPack %u, not 1", versioned->major);
  }
  PyObject *holder = PyCapsule_New(managed, names[has_version].held, destroy_capsule);
  if (!holder) return NULL;
  PyCapsule_SetName(capsule, names[has_version].taken);
  const struct tensor *tensor = versioned ? &versioned->tensor : managed;
  return Py_BuildValue(
      "NK(iii)NNK", holder, (unsigned long long)(uintptr_t)tensor->data + tensor->byte_offset,
      tensor->code, tensor->bits, tensor->lanes, tuple_of(tensor->shape, tensor->ndim),
      tensor->strides ? tuple_of(tensor->strides, tensor->ndim) : Py_NewRef(Py_None),
      (unsigned long long)(versioned ? versioned->flags : 0));
}

PyMethodDef dlpack_functions[] = {
    FUNCTION(dlpack_export, VARARGS),
    FUNCTION(dlpack_import, O),
    {0},
};
