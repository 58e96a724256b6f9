// Programs, their kernels, and launches.
#include "bindings/python/native/call.h"

#include <stdlib.h>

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

// The bundle, and the compiler's warnings.
static PyObject *compile(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *source;
  Py_ssize_t size;
  anydev_compile_options options = {.struct_size = sizeof options};
  anydev_bundle *bundle;
  if (!PyArg_ParseTuple(args, "y#yyz", &source, &size, &options.options, &options.path,
                        &options.targets)) {
    return NULL;
  }
  if (!options.path[0]) options.path = NULL;
  if (!CALL(anydev_compile(source, (size_t)size, &options, &bundle))) return NULL;
  PyObject *result =
      Py_BuildValue("y#N", bundle->data, (Py_ssize_t)bundle->size, decode(bundle->log));
  anydev_bundle_destroy(bundle);
  return result;
}

// ---- Kernels

static PyObject *name_of(const anydev_kernel *kernel) {
  anydev_kernel_info info = {.struct_size = sizeof info};
  return CALL(anydev_kernel_get_info(kernel, &info)) ? decode(info.name) : NULL;
}

static PyObject *kernel_names(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_program *program;
  size_t count;
  if (!as_program(capsule, &program) ||
      !CALL(anydev_program_get_kernels(program, NULL, 0, &count))) {
    return NULL;
  }
  anydev_kernel **kernels = calloc(count + 1, sizeof(anydev_kernel *));
  if (!kernels) return PyErr_NoMemory();
  bool is_listed = CALL(anydev_program_get_kernels(program, kernels, count, &count));
  PyObject *names = is_listed ? PyList_New((Py_ssize_t)count) : NULL;
  for (size_t i = 0; names && i < count; i++) {
    PyObject *name = name_of(kernels[i]);
    if (!name || PyList_SetItem(names, (Py_ssize_t)i, name) < 0) Py_CLEAR(names);
  }
  free(kernels);
  return names;
}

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

static PyObject *describe_param(const anydev_kernel *kernel, const anydev_kernel_info *info,
                                size_t index) {
  anydev_param_info more = {.struct_size = sizeof more};
  if (!CALL(anydev_kernel_get_param_info(kernel, index, &more))) return NULL;
  const char *type = info->params[index].type_name;
  return Py_BuildValue("iNNNNN", info->params[index].kind, decode(more.name),
                       decode(type ? type : ""), decode(more.resolved_type),
                       PyLong_FromSize_t(more.element_size), PyLong_FromSize_t(more.alignment));
}

// The largest work-group, and the parameters, or None if they are not known.
static PyObject *kernel_info(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_kernel *kernel;
  anydev_kernel_info info = {.struct_size = sizeof info};
  if (!as_kernel(capsule, &kernel) || !CALL(anydev_kernel_get_info(kernel, &info))) return NULL;
  bool are_known = info.params || info.param_count == 0;
  PyObject *params = are_known ? PyList_New((Py_ssize_t)info.param_count) : Py_NewRef(Py_None);
  for (size_t i = 0; are_known && params && i < info.param_count; i++) {
    PyObject *param = describe_param(kernel, &info, i);
    if (!param || PyList_SetItem(params, (Py_ssize_t)i, param) < 0) Py_CLEAR(params);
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
    FUNCTION(program_create, VARARGS), FUNCTION(program_binary, O),
    FUNCTION(compile, VARARGS),        FUNCTION(kernel_names, O),
    FUNCTION(kernel_get, VARARGS),     FUNCTION(kernel_info, O),
    FUNCTION(launch, VARARGS),         {0},
};
