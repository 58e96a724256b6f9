// The entry point of anydev._native. The module is a thin layer over the C API, and is private
// to the package: it checks types, and leaves the meaning of its arguments to the Python around it.
//
// Handles are capsules, and addresses are integers. Nothing is destroyed but by a capsule's
// destructor, so a handle that a call was given lasts until the call returns.
#include "bindings/python/native/call.h"

#include "base/macros.h"

// Each is at the end of the file of its name.
extern PyMethodDef device_functions[], dlpack_functions[], memory_functions[], program_functions[],
    queue_functions[], rng_functions[];

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "anydev._native", .m_size = -1};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
  PyMethodDef *const parts[] = {device_functions,  dlpack_functions, memory_functions,
                                program_functions, queue_functions,  rng_functions};
  PyObject *module = calls_init() ? PyModule_Create(&definition) : NULL;
  for (size_t i = 0; module && i < COUNT_OF(parts); i++) {
    if (PyModule_AddFunctions(module, parts[i]) < 0) Py_CLEAR(module);
  }
  return module;
}
