// Programs, their kernels, and launches.
#include "bindings/python/native/call.h"

#define KERNEL_CAPSULE "anydev.kernel"

DEFINE_HANDLE(program)

static int as_kernel(PyObject *capsule, void *kernel) {
  return as_handle(capsule, KERNEL_CAPSULE, kernel);
}

static PyObject *program_create(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_device *device;
  int format;
  const char *data;
  Py_ssize_t size;
  const char *options;
  anydev_program *program;
  if (!PyArg_ParseTuple(args, "O&iy#y", as_device, &device, &format, &data, &size, &options) ||
      !CALL(anydev_program_create(device, (anydev_format)format, data, (size_t)size, options,
                                  &program))) {
    return NULL;
  }
  return wrap_program(program);
}

static PyObject *program_binary(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_program *program;
  const void *data;
  size_t size;
  if (!as_program(capsule, &program) || !CALL(anydev_program_get_binary(program, &data, &size))) {
    return NULL;
  }
  return PyBytes_FromStringAndSize(data, (Py_ssize_t)size);
}

// ---- Kernels

static void destroy_kernel_capsule(PyObject *capsule) {
  Py_DECREF((PyObject *)PyCapsule_GetContext(capsule));
}

// The kernel's capsule holds its program's.
static PyObject *kernel_get(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *program_capsule;
  anydev_program *program;
  const char *name;
  anydev_kernel *kernel;
  if (!PyArg_ParseTuple(args, "Os", &program_capsule, &name) ||
      !as_program(program_capsule, &program) || !CALL(anydev_kernel_get(program, name, &kernel))) {
    return NULL;
  }
  PyObject *capsule = PyCapsule_New(kernel, KERNEL_CAPSULE, destroy_kernel_capsule);
  if (capsule) PyCapsule_SetContext(capsule, Py_NewRef(program_capsule));
  return capsule;
}

// The largest work-group, and the kind and type of each parameter if they are known.
static PyObject *kernel_info(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_kernel *kernel;
  anydev_kernel_info info = {.struct_size = sizeof info};
  if (!as_kernel(capsule, &kernel) || !CALL(anydev_kernel_get_info(kernel, &info))) return NULL;
  Py_ssize_t count = info.params ? (Py_ssize_t)info.param_count : 0;
  PyObject *params = PyList_New(count);
  for (Py_ssize_t i = 0; params && i < count; i++) {
    const char *type = info.params[i].type_name;
    PyObject *param = Py_BuildValue("iN", info.params[i].kind, decode(type ? type : ""));
    if (!param || PyList_SetItem(params, i, param) < 0) Py_CLEAR(params);
  }
  return Py_BuildValue("NN", PyLong_FromSize_t(info.max_group_size), params);
}

// ---- Launches

// Bytes are a value, an integer is an address, and an integer in a tuple is local memory.
static bool read_arg(PyObject *object, anydev_arg *arg) {
  if (PyLong_Check(object)) {
    *arg = ANYDEV_PTR(NULL);
    return as_address(object, (void *)&arg->data);
  }
  if (PyTuple_Check(object)) {
    *arg = ANYDEV_LOCAL(0);
    return PyArg_ParseTuple(object, "O&", as_size, &arg->size);
  }
  char *bytes;
  Py_ssize_t size;
  if (PyBytes_AsStringAndSize(object, &bytes, &size) < 0) return false;
  *arg = anydev_arg_make(ANYDEV_ARG_VALUE, (size_t)size, bytes);
  return true;
}

static bool read_sizes(PyObject *tuple, unsigned dims, size_t sizes[3]) {
  for (unsigned i = 0; i < dims; i++) {
    PyObject *size = PyTuple_GetItem(tuple, i);
    if (!size || !as_size(size, &sizes[i])) return false;
  }
  return true;
}

static PyObject *launch(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_queue *queue;
  anydev_kernel *kernel;
  PyObject *global;
  PyObject *local;
  PyObject *given;
  if (!PyArg_ParseTuple(args, "O&O&O!O!O!", as_queue, &queue, as_kernel, &kernel, &PyTuple_Type,
                        &global, &PyTuple_Type, &local, &PyTuple_Type, &given)) {
    return NULL;
  }
  Py_ssize_t count = PyTuple_Size(given);
  if (count > ANYDEV_MAX_ARGS || PyTuple_Size(global) > 3) {
    return PyErr_Format(PyExc_ValueError, "a launch has at most 3 dimensions and %d arguments",
                        ANYDEV_MAX_ARGS);
  }
  anydev_range range = {.dims = (unsigned)PyTuple_Size(global)};
  if (!read_sizes(global, range.dims, range.global)) return NULL;
  if (PyTuple_Size(local) && !read_sizes(local, range.dims, range.local)) return NULL;
  anydev_arg values[ANYDEV_MAX_ARGS];
  for (Py_ssize_t i = 0; i < count; i++) {
    if (!read_arg(PyTuple_GetItem(given, i), &values[i])) return NULL;
  }
  return none_if(SUBMIT(anydev_launch(queue, kernel, &range, values, (size_t)count)));
}

PyMethodDef program_functions[] = {
    FUNCTION(program_create, VARARGS), FUNCTION(program_binary, O), FUNCTION(kernel_get, VARARGS),
    FUNCTION(kernel_info, O),          FUNCTION(launch, VARARGS),   {0},
};
