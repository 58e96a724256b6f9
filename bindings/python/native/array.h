// The base of the package's arrays: the fields that a launch reads. They never change.
#pragma once

#include "bindings/python/native/memory.h"

struct array {
  PyObject base;
  struct memory *memory;
  void *address; // of the first element; NULL if there is none
  PyObject *shape;
  PyObject *strides; // in bytes; NULL if it is C-contiguous
  PyObject *dtype;
  char is_readonly;
};

extern PyTypeObject *array_type;

bool arrays_init(PyObject *module);
