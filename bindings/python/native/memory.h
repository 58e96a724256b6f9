// Allocations and imports, which the arrays that view them share.
#pragma once

#include "bindings/python/native/call.h"

struct memory {
  PyObject base;
  void *pointer;
  PyObject *driver; // the package's object for the device
  PyObject *kind;   // by name
  // A tuple of lists of the batches that later commands must follow. An import also has the list of
  // each import that it overlaps. A list has several batches only while threads submit at once.
  PyObject *uses;
  struct owner *import_node; // NULL for an allocation
  PyObject *keeps;           // what must last as long as this does, or NULL
  PyObject *reader;          // a queue that another library may be using the memory on, or NULL
  PyObject *weak_references;
};

extern PyTypeObject *memory_type;

bool memories_init(PyObject *module);

struct memory *memory_alloc(PyObject *driver, anydev_device *device, PyObject *kind, size_t size);
