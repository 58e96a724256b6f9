#include "bindings/python/native/sizes.h"

enum { LONGEST_TO_LIST = 64 };

// NumPy's arrays claim to be integers, whatever their shapes.
static bool is_single(PyObject *given) {
  if (PyLong_Check(given)) return true;
  if (PyTuple_Check(given)) return false;
  PyObject *iterator = PyObject_GetIter(given);
  Py_XDECREF(iterator);
  PyErr_Clear();
  return !iterator;
}

// It may be a kernel's first array, if the range was left out. Listing that could take minutes.
static PyObject *items_of(PyObject *given) {
  bool is_long =
      !PyTuple_Check(given) && !PyList_Check(given) && PyObject_Size(given) > LONGEST_TO_LIST;
  PyErr_Clear(); // an iterator has no length
  return is_long ? PyErr_Format(PyExc_TypeError, "not sizes") : PySequence_Tuple(given);
}

static PyObject *integers_from(PyObject *given) {
  PyObject *items = is_single(given) ? PyTuple_Pack(1, given) : items_of(given);
  Py_ssize_t count = items ? PyTuple_Size(items) : 0;
  PyObject *integers = items ? PyTuple_New(count) : NULL;
  for (Py_ssize_t i = 0; integers && i < count; i++) {
    PyObject *integer = PyNumber_Index(PyTuple_GetItem(items, i));
    if (!integer || PyTuple_SetItem(integers, i, integer) < 0) Py_CLEAR(integers);
  }
  Py_XDECREF(items);
  return integers;
}

PyObject *sizes_from(PyObject *given, const char *what) {
  PyObject *sizes = integers_from(given);
  if (!sizes && PyErr_ExceptionMatches(PyExc_TypeError)) {
    PyErr_Clear();
    return PyErr_Format(PyExc_TypeError, "%s must be an integer or several, not %R", what, given);
  }
  for (Py_ssize_t i = 0; sizes && i < PyTuple_Size(sizes); i++) {
    if (PyNumber_AsSsize_t(PyTuple_GetItem(sizes, i), NULL) >= 0) continue;
    raise_status(ANYDEV_ERROR_INVALID_ARGUMENT, "%s %R has a negative size", what, sizes);
    Py_CLEAR(sizes);
  }
  return sizes;
}

static PyObject *sizes_of(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *given;
  const char *what;
  return PyArg_ParseTuple(args, "Os", &given, &what) ? sizes_from(given, what) : NULL;
}

PyMethodDef sizes_functions[] = {FUNCTION(sizes_of, VARARGS), {0}};
