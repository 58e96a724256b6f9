// Start-up, and finding and describing devices.
#include "bindings/python/native/queue.h"

#include <stdlib.h>

static anydev_status status_of(const void *handle) {
  // A call that is given a NULL handle returns the failure that caused it.
  return handle ? ANYDEV_OK : anydev_set_device(NULL);
}

static PyObject *index_if(bool has_succeeded, anydev_device *const *device) {
  return has_succeeded ? PyLong_FromLong(anydev_device_to_index(*device)) : NULL;
}

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
  return decode(anydev_version());
}

static PyObject *init(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_init_options options = {.struct_size = sizeof options};
  return none_if(PyArg_ParseTuple(args, "iyyyyyiyyO&", &options.verbose, &options.backend,
                                  &options.device_selector, &options.config, &options.cache_dir,
                                  &options.probe, &options.probe_timeout_ms, &options.trace,
                                  &options.isolate, as_u64, &options.hang_timeout_ms) &&
                 CALL(anydev_init(&options)));
}

// ---- Finding. The results are indices, for which the package has one object each.

static PyObject *device_select(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *selector;
  int is_distinct;
  int count;
  if (!PyArg_ParseTuple(args, "sp", &selector, &is_distinct) ||
      !CALL(anydev_device_count(&count))) {
    return NULL;
  }
  anydev_device **devices = calloc((size_t)count + 1, sizeof(anydev_device *));
  if (!devices) return PyErr_NoMemory();
  unsigned flags = is_distinct ? ANYDEV_SELECT_DISTINCT : 0;
  bool is_found = CALL(anydev_device_select(selector, flags, devices, count, &count));
  PyObject *indices = is_found ? PyList_New(count) : NULL;
  for (int i = 0; indices && i < count; i++) {
    PyObject *index = index_if(true, &devices[i]);
    if (!index || PyList_SetItem(indices, i, index) < 0) Py_CLEAR(indices);
  }
  free(devices);
  return indices;
}

static PyObject *device_find(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *selector;
  anydev_device *device;
  return index_if(
      PyArg_ParseTuple(args, "s", &selector) && CALL(anydev_device_find(selector, &device)),
      &device);
}

static PyObject *device_for_rank(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *selector;
  int rank;
  anydev_device *device;
  return index_if(PyArg_ParseTuple(args, "si", &selector, &rank) &&
                      CALL(anydev_device_for_rank(selector, rank, &device)),
                  &device);
}

static PyObject *get_device(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
  anydev_device *device;
  return index_if(CALL(status_of(device = anydev_get_device())), &device);
}

static PyObject *set_device(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_device *device;
  return none_if(as_device(capsule, &device) && CALL(anydev_set_device(device)));
}

static PyObject *device_from_index(PyObject *Py_UNUSED(module), PyObject *args) {
  int index;
  anydev_device *device;
  if (!PyArg_ParseTuple(args, "i", &index) || !CALL(anydev_device_from_index(index, &device))) {
    return NULL;
  }
  return PyCapsule_New(device, DEVICE_CAPSULE, NULL);
}

static PyObject *skipped(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
  int count;
  PyObject *list = CALL(anydev_skipped_count(&count)) ? PyList_New(count) : NULL;
  for (int i = 0; list && i < count; i++) {
    const anydev_skipped *entry = anydev_skipped_get(i);
    PyObject *item = Py_BuildValue("NiN", decode(entry->name), entry->cause, decode(entry->reason));
    if (!item || PyList_SetItem(list, i, item) < 0) Py_CLEAR(list);
  }
  return list;
}

// ---- Describing

// Pairs for Py_BuildValue, whose codes are "sN".
#define TEXT(field) #field, decode(info->field)
#define NUMBER(field) #field, PyLong_FromUnsignedLongLong(info->field)
#define FLAG(field) #field, PyBool_FromLong(info->field)

static PyObject *feature_names(uint64_t features) {
  PyObject *names = PyFrozenSet_New(NULL);
  for (uint64_t feature = 1; names && anydev_feature_name(feature); feature <<= 1) {
    if (!(features & feature)) continue;
    PyObject *name = decode(anydev_feature_name(feature));
    if (!name || PySet_Add(names, name) < 0) Py_CLEAR(names);
    Py_XDECREF(name);
  }
  return names;
}

static PyObject *device_info(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_device *device;
  if (!as_device(capsule, &device)) return NULL;
  const anydev_device_info *info = anydev_device_get_info(device);
  const uint64_t *dims = info->max_group_dims;
  return Py_BuildValue(
      "{sN sN sN sN sN sN sN sN  sN sN sN sN sN sN sN  sN sN sN sN sN sN  sN ss si sy# s(KKK)}",
      TEXT(id), TEXT(backend), TEXT(name), TEXT(vendor), TEXT(driver), TEXT(driver_version),
      TEXT(pci_address), TEXT(memory_model), NUMBER(memory_bytes), NUMBER(max_alloc_bytes),
      NUMBER(arg_alignment), NUMBER(formats), NUMBER(compute_units), NUMBER(local_memory_bytes),
      NUMBER(max_group_size), FLAG(has_fp64), FLAG(has_fp16), FLAG(has_native_host),
      FLAG(has_native_shared), FLAG(is_host_processor), FLAG(is_isolated), "features",
      feature_names(info->features), "type", anydev_device_type_name(info->type), "duplicate_of",
      info->duplicate_of, "uuid", info->has_uuid ? (const char *)info->uuid : NULL,
      (Py_ssize_t)sizeof info->uuid, "max_group_dims", (unsigned long long)dims[0],
      (unsigned long long)dims[1], (unsigned long long)dims[2]);
}

static PyObject *pool_stats(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_device *device;
  anydev_pool_stats *info = &(anydev_pool_stats){.struct_size = sizeof *info};
  if (!as_device(capsule, &device) || !CALL(anydev_pool_get_stats(device, info))) return NULL;
  return Py_BuildValue("{sN sN sN sN sN sN sN}", NUMBER(live_count), NUMBER(live_bytes),
                       NUMBER(pending_bytes), NUMBER(reserved_bytes), NUMBER(peak_reserved_bytes),
                       NUMBER(driver_allocs), NUMBER(driver_frees));
}

static PyObject *device_native(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_device *device;
  anydev_native_device native = {.struct_size = sizeof native};
  if (!as_device(capsule, &device) || !CALL(anydev_device_get_native(device, &native))) return NULL;
  return Py_BuildValue("NL", decode(native.api ? native.api : ""), (long long)native.ordinal);
}

static PyObject *available_memory(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_device *device;
  uint64_t bytes;
  if (!as_device(capsule, &device) || !CALL(anydev_device_available_memory(device, &bytes))) {
    return NULL;
  }
  return bytes == ANYDEV_UNKNOWN_BYTES ? Py_NewRef(Py_None) : PyLong_FromUnsignedLongLong(bytes);
}

static PyObject *device_sync(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_device *device;
  return none_if(as_device(capsule, &device) && CALL(anydev_device_sync(device)));
}

static PyObject *device_reset(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_device *device;
  return none_if(as_device(capsule, &device) && CALL(anydev_device_reset(device)) &&
                 batches_outdate(anydev_device_get_info(device)->id));
}

static PyObject *pool_trim(PyObject *Py_UNUSED(module), PyObject *capsule) {
  anydev_device *device;
  return none_if(as_device(capsule, &device) && CALL(anydev_pool_trim(device)));
}

PyMethodDef device_functions[] = {
    FUNCTION(version, NOARGS),
    FUNCTION(init, VARARGS),
    FUNCTION(device_select, VARARGS),
    FUNCTION(device_find, VARARGS),
    FUNCTION(device_for_rank, VARARGS),
    FUNCTION(get_device, NOARGS),
    FUNCTION(set_device, O),
    FUNCTION(device_from_index, VARARGS),
    FUNCTION(skipped, NOARGS),
    FUNCTION(device_info, O),
    FUNCTION(pool_stats, O),
    FUNCTION(device_native, O),
    FUNCTION(available_memory, O),
    FUNCTION(device_sync, O),
    FUNCTION(device_reset, O),
    FUNCTION(pool_trim, O),
    {0},
};
