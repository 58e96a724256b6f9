// Programs and their kernels.
#include "bindings/python/native/call.h"

#include <stdlib.h>

#include "strided_kernels.h"

DEFINE_HANDLE(program)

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

// The kernels of strided.cl.
static PyObject *own_program(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_device *device;
  anydev_program *program;
  if (!as_device(capsule, &device) ||
      !CALL(anydev_program_create(device, OWN_KERNELS_FORMAT, strided_kernels, strided_kernels_size,
                                  NULL, &program))) {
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

PyMethodDef program_functions[] = {
    FUNCTION(program_create, VARARGS), FUNCTION(own_program, O),
    FUNCTION(program_binary, O),       FUNCTION(compile, VARARGS),
    FUNCTION(kernel_names, O),         FUNCTION(kernel_get, VARARGS),
    FUNCTION(kernel_info, O),          {0},
};
