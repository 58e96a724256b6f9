#include "bindings/python/native/array.h"

#include "bindings/python/native/sizes.h"

PyTypeObject *array_type;

static struct array *create(PyTypeObject *type, struct memory *memory, void *address,
                            PyObject *shape, PyObject *dtype) {
  struct array *array = (struct array *)PyType_GenericAlloc(type, 0);
  if (!array) return NULL;
  array->memory = (struct memory *)Py_NewRef(&memory->base);
  array->address = address;
  array->shape = Py_NewRef(shape);
  array->dtype = Py_NewRef(dtype);
  return array;
}

static PyObject *new_view(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
  struct memory *memory;
  void *address;
  PyObject *shape;
  PyObject *strides;
  PyObject *dtype;
  int is_readonly;
  if (!PyArg_ParseTuple(args, "O!O&O!OOp", memory_type, &memory, as_address, &address,
                        &PyTuple_Type, &shape, &strides, &dtype, &is_readonly)) {
    return NULL;
  }
  struct array *array = create(type, memory, address, shape, dtype);
  if (!array) return NULL;
  array->strides = strides == Py_None ? NULL : Py_NewRef(strides);
  array->is_readonly = (char)is_readonly;
  return &array->base;
}

static void destroy(struct array *array) {
  Py_DECREF(&array->memory->base);
  Py_DECREF(array->shape);
  Py_XDECREF(array->strides);
  Py_DECREF(array->dtype);
  object_destroy(array);
}

// As in NumPy, the other sizes must make sense even beside a zero.
static bool count_bytes(const anydev_device *device, PyObject *shape, PyObject *item_size,
                        size_t *size) {
  Py_ssize_t bytes = PyLong_AsSsize_t(item_size);
  if (bytes < 0) return false;
  bool is_empty = false;
  for (Py_ssize_t i = PyTuple_Size(shape); i-- > 0;) {
    Py_ssize_t length = PyNumber_AsSsize_t(PyTuple_GetItem(shape, i), NULL);
    is_empty |= length == 0;
    if (length == PY_SSIZE_T_MAX || (length && __builtin_mul_overflow(bytes, length, &bytes))) {
      raise_status(ANYDEV_ERROR_TOO_LARGE, "%s: the shape %R is more than an address space holds",
                   anydev_device_get_info(device)->id, shape);
      return false;
    }
  }
  *size = is_empty ? 0 : (size_t)bytes;
  return true;
}

static PyObject *empty(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  enum { TYPE, DRIVER, DEVICE, SHAPE, DTYPE, ITEM_SIZE, KIND, COUNT };
  anydev_device *device;
  if (!require_count(count, COUNT) || !require_type(args[TYPE], &PyType_Type) ||
      !as_device(args[DEVICE], &device)) {
    return NULL;
  }
  size_t size;
  PyObject *shape = sizes_from(args[SHAPE], "the shape");
  struct memory *memory = shape && count_bytes(device, shape, args[ITEM_SIZE], &size)
                              ? memory_alloc(args[DRIVER], device, args[KIND], size)
                              : NULL;
  struct array *array =
      memory ? create((PyTypeObject *)args[TYPE], memory, memory->pointer, shape, args[DTYPE])
             : NULL;
  Py_XDECREF((PyObject *)memory);
  Py_XDECREF(shape);
  return (PyObject *)array;
}

PyMethodDef array_functions[] = {FUNCTION(empty, FASTCALL), {0}};

static PyMemberDef members[] = {
    {"_memory", T_OBJECT, offsetof(struct array, memory), READONLY, NULL},
    {"_strides", T_OBJECT, offsetof(struct array, strides), READONLY, NULL},
    {"address", T_ULONG, offsetof(struct array, address), READONLY,
     "The first element's pointer for anydev's C API, or 0 if the array is empty."},
    {"shape", T_OBJECT, offsetof(struct array, shape), READONLY, NULL},
    {"dtype", T_OBJECT, offsetof(struct array, dtype), READONLY, NULL},
    {"readonly", T_BOOL, offsetof(struct array, is_readonly), READONLY,
     "Whether it was imported from a tensor that must not be written."},
    {0},
};

bool arrays_init(PyObject *module) {
  PyType_Slot slots[] = {
      SLOT(tp_new, new_view), SLOT(tp_dealloc, destroy), {Py_tp_members, members}, {0}};
  PyType_Spec spec = {"anydev._native.Array", sizeof(struct array), 0, Py_TPFLAGS_BASETYPE, slots};
  return (array_type = type_add(module, &spec)) != NULL;
}
