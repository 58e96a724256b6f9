#include "bindings/python/native/launch.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "bindings/python/native/array.h"
#include "bindings/python/native/order.h"
#include "bindings/python/native/sizes.h"

// What a kernel takes in one position. The package's Converter has the full story.
struct parameter {
  char code;          // of a scalar, as in the module `struct`; or RAW, or OTHER
  PyObject *accepted; // the dtype of the last array that the package let through, or NULL
};

enum { RAW = '?' /* a value of a type that we do not know */, OTHER = '-' };

struct launcher {
  PyObject base;
  PyObject *handle;
  anydev_kernel *kernel;
  PyObject *subject; // of messages
  PyObject *convert; // called with a position and an argument
  Py_ssize_t count;  // of parameters, or -1 if it is not known
  struct parameter *parameters;
};

union scalar {
  int8_t i8;
  int16_t i16;
  int32_t i32;
  int64_t i64;
  float f32;
  double f64;
  char bytes[16];
};

struct launch {
  struct launcher *launcher;
  struct submission submission;
  PyObject *converted; // a list that keeps the package's results, or NULL
  anydev_range range;
  size_t offset[3];
  anydev_arg *args;
  union scalar *scalars;
};

static PyObject *numpy_number;

// ---- Scalars. Each of these gives a size, or 0 to leave the argument to the package.

static size_t pack_real(char code, PyObject *object, union scalar *scalar) {
  double value = PyFloat_AsDouble(object);
  if (value == -1 && PyErr_Occurred()) return 0;
  if (code == 'd') {
    scalar->f64 = value;
    return sizeof scalar->f64;
  }
  if (isfinite(value) && fabs(value) > FLT_MAX) return 0;
  scalar->f32 = (float)value;
  return sizeof scalar->f32;
}

static size_t pack_integer(char code, PyObject *object, union scalar *scalar) {
  static const struct {
    char code;
    size_t size;
    int64_t least, most;
  } types[] = {{'i', 4, INT32_MIN, INT32_MAX}, {'I', 4, 0, UINT32_MAX},
               {'q', 8, INT64_MIN, INT64_MAX}, {'Q', 8, 0, INT64_MAX},
               {'h', 2, INT16_MIN, INT16_MAX}, {'H', 2, 0, UINT16_MAX},
               {'b', 1, INT8_MIN, INT8_MAX},   {'B', 1, 0, UINT8_MAX}};
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    if (types[i].code != code) continue;
    int64_t value = PyLong_AsLongLong(object);
    if ((value == -1 && PyErr_Occurred()) || value < types[i].least || value > types[i].most) break;
    if (types[i].size == 1) scalar->i8 = (int8_t)value;
    if (types[i].size == 2) scalar->i16 = (int16_t)value;
    if (types[i].size == 4) scalar->i32 = (int32_t)value;
    if (types[i].size == 8) scalar->i64 = value;
    return types[i].size;
  }
  return 0;
}

static size_t pack_raw(PyObject *object, union scalar *scalar) {
  Py_buffer view;
  if (!PyObject_TypeCheck(object, (PyTypeObject *)numpy_number) ||
      PyObject_GetBuffer(object, &view, PyBUF_SIMPLE) < 0) {
    return 0;
  }
  size_t size = (size_t)view.len <= sizeof scalar->bytes ? (size_t)view.len : 0;
  memcpy(scalar->bytes, view.buf, size);
  PyBuffer_Release(&view);
  return size;
}

static size_t pack(char code, PyObject *object, union scalar *scalar) {
  if (code == RAW) return pack_raw(object, scalar);
  if (code == 'f' || code == 'd') return pack_real(code, object, scalar);
  return pack_integer(code, object, scalar);
}

// ---- Arguments

static PyObject *ask_package(struct launch *launch, Py_ssize_t index, PyObject *object) {
  if (!launch->converted && !(launch->converted = PyList_New(0))) return NULL;
  PyObject *result = PyObject_CallFunction(launch->launcher->convert, "nO", index, object);
  bool is_kept = result && PyList_Append(launch->converted, result) == 0;
  Py_XDECREF(result);
  return is_kept ? result : NULL;
}

static bool read_array(struct launch *launch, Py_ssize_t index, struct array *array) {
  PyObject **accepted = &launch->launcher->parameters[index].accepted;
  if (array->strides || array->dtype != *accepted) {
    if (!ask_package(launch, index, &array->base)) return false;
    PyObject *earlier = *accepted;
    *accepted = Py_NewRef(array->dtype);
    Py_XDECREF(earlier);
  }
  launch->args[index] = ANYDEV_PTR(array->address);
  return PyList_Append(launch->submission.memories, &array->memory->base) == 0;
}

// The package gives a kind, a size, the data as bytes or as an address, and a memory or None.
static bool read_other(struct launch *launch, Py_ssize_t index, PyObject *object) {
  anydev_arg *arg = &launch->args[index];
  PyObject *result = ask_package(launch, index, object);
  PyObject *data;
  PyObject *memory;
  if (!result ||
      !PyArg_ParseTuple(result, "iO&OO", &arg->kind, as_size, &arg->size, &data, &memory)) {
    return false;
  }
  if (memory != Py_None && (!require_type(memory, memory_type) ||
                            PyList_Append(launch->submission.memories, memory) < 0)) {
    return false;
  }
  if (!PyBytes_Check(data)) return as_address(data, (void *)&arg->data);
  arg->data = PyBytes_AsString(data);
  return true;
}

static bool read_argument(struct launch *launch, Py_ssize_t index, PyObject *object) {
  if (PyObject_TypeCheck(object, array_type)) {
    return read_array(launch, index, (struct array *)object);
  }
  if (Py_IS_TYPE(object, memory_type)) { // from the package's own kernels
    launch->args[index] = ANYDEV_PTR(((struct memory *)object)->pointer);
    return PyList_Append(launch->submission.memories, object) == 0;
  }
  union scalar *scalar = &launch->scalars[index];
  size_t size = pack(launch->launcher->parameters[index].code, object, scalar);
  launch->args[index] = anydev_arg_make(ANYDEV_ARG_VALUE, size, scalar);
  if (size) return true;
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return false;
  PyErr_Clear();
  return read_other(launch, index, object);
}

static bool check_count(const struct launcher *launcher, Py_ssize_t count) {
  if (launcher->count >= 0 && count != launcher->count) {
    return raise_status(ANYDEV_ERROR_INVALID_ARGUMENT, "%U takes %zd arguments, not %zd",
                        launcher->subject, launcher->count, count);
  }
  return count <= ANYDEV_MAX_ARGS ||
         raise_status(ANYDEV_ERROR_INVALID_ARGUMENT, "%U is given %zd arguments; the limit is %d",
                      launcher->subject, count, ANYDEV_MAX_ARGS);
}

// ---- The range

// The global size is read first, and sets the number of dimensions.
static bool read_sizes(struct launch *launch, PyObject *given, const char *what, size_t sizes[3]) {
  PyObject *subject = launch->launcher->subject;
  PyObject *tuple = sizes_from(given, what);
  if (!tuple) return false;
  Py_ssize_t count = PyTuple_Size(tuple);
  bool is_read = true;
  if (sizes == launch->range.global) {
    launch->range.dims = (unsigned)count;
    is_read =
        count <= 3 || raise_status(ANYDEV_ERROR_INVALID_ARGUMENT,
                                   "%U has %s %R; use 1 to 3 dimensions", subject, what, tuple);
  } else if (count && count != launch->range.dims) {
    is_read =
        raise_status(ANYDEV_ERROR_INVALID_ARGUMENT, "%U has %s %R for a range of %u dimensions",
                     subject, what, tuple, launch->range.dims);
  }
  for (Py_ssize_t i = 0; is_read && i < count; i++) {
    is_read = as_size(PyTuple_GetItem(tuple, i), &sizes[i]);
  }
  Py_DECREF(tuple);
  return is_read;
}

static bool read_range(struct launch *launch, PyObject *global, PyObject *local, PyObject *offset) {
  return read_sizes(launch, global, "the global size", launch->range.global) &&
         (local == Py_None || read_sizes(launch, local, "the local size", launch->range.local)) &&
         (offset == Py_None || read_sizes(launch, offset, "the offset", launch->offset));
}

// ---- The type

static PyObject *launch_method(struct launcher *launcher, PyObject *const *args, Py_ssize_t given) {
  enum { QUEUE, GLOBAL, LOCAL, OFFSET, ARGUMENTS, COUNT };
  if (!require_count(given, COUNT) || !require_type(args[QUEUE], queue_type)) return NULL;
  anydev_arg values[ANYDEV_MAX_ARGS];
  union scalar scalars[ANYDEV_MAX_ARGS];
  struct launch launch = {.launcher = launcher, .args = values, .scalars = scalars};
  struct submission *submission = &launch.submission;
  submission->queue = (struct queue *)args[QUEUE];
  Py_ssize_t count = PyTuple_Size(args[ARGUMENTS]);
  bool is_read = count >= 0 && read_range(&launch, args[GLOBAL], args[LOCAL], args[OFFSET]) &&
                 check_count(launcher, count) && (submission->memories = PyList_New(0));
  for (Py_ssize_t i = 0; is_read && i < count; i++) {
    is_read = read_argument(&launch, i, PyTuple_GetItem(args[ARGUMENTS], i));
  }
  bool is_launched =
      is_read &&
      ORDERED(submission, anydev_launch_offset(submission->native, launcher->kernel, &launch.range,
                                               launch.offset, values, (size_t)count));
  Py_XDECREF(launch.converted);
  Py_XDECREF(submission->memories);
  return none_if(is_launched);
}

static size_t room_of(const struct launcher *launcher) {
  return launcher->count < 0 ? ANYDEV_MAX_ARGS : (size_t)launcher->count;
}

// Launcher(handle, subject, convert, codes), where the last is None if they are not known.
static PyObject *new_launcher(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
  PyObject *handle;
  anydev_kernel *kernel;
  PyObject *subject;
  PyObject *convert;
  const char *codes;
  if (!PyArg_ParseTuple(args, "OUOz", &handle, &subject, &convert, &codes) ||
      !as_kernel(handle, &kernel)) {
    return NULL;
  }
  struct launcher *launcher = (struct launcher *)PyType_GenericAlloc(type, 0);
  if (!launcher) return NULL;
  launcher->handle = Py_NewRef(handle);
  launcher->kernel = kernel;
  launcher->subject = Py_NewRef(subject);
  launcher->convert = Py_NewRef(convert);
  launcher->count = codes ? (Py_ssize_t)strlen(codes) : -1;
  launcher->parameters = PyMem_Calloc(room_of(launcher), sizeof *launcher->parameters);
  if (!launcher->parameters) {
    Py_DECREF(&launcher->base);
    return PyErr_NoMemory();
  }
  for (size_t i = 0; i < room_of(launcher); i++) {
    launcher->parameters[i].code = (char)(codes ? codes[i] : RAW);
  }
  return &launcher->base;
}

static void destroy(struct launcher *launcher) {
  for (size_t i = 0; launcher->parameters && i < room_of(launcher); i++) {
    Py_XDECREF(launcher->parameters[i].accepted);
  }
  PyMem_Free(launcher->parameters);
  Py_DECREF(launcher->convert);
  Py_DECREF(launcher->subject);
  Py_DECREF(launcher->handle);
  object_destroy(launcher);
}

static PyMethodDef methods[] = {
    {"launch", (PyCFunction)(void (*)(void))launch_method, METH_FASTCALL, NULL},
    {0},
};

bool launches_init(PyObject *module) {
  PyObject *numpy = PyImport_ImportModule("numpy");
  numpy_number = numpy ? PyObject_GetAttrString(numpy, "number") : NULL;
  Py_XDECREF(numpy);
  PyType_Slot slots[] = {
      SLOT(tp_new, new_launcher), SLOT(tp_dealloc, destroy), {Py_tp_methods, methods}, {0}};
  PyType_Spec spec = {"anydev._native.Launcher", sizeof(struct launcher), 0, 0, slots};
  return numpy_number && type_add(module, &spec);
}
