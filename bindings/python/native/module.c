// The entry point of anydev._native, which is private to the package. It wraps the C API, and holds
// what every command passes through: its order, a launch's arguments, and the wait. It checks
// types, and leaves the rest of its arguments' meaning to the Python around it.
//
// Handles are capsules, and addresses are integers. Nothing is destroyed but by a destructor, so a
// handle that a call was given lasts until the call returns.
#include "bindings/python/native/call.h"

#include "base/macros.h"
#include "bindings/python/native/array.h"
#include "bindings/python/native/launch.h"
#include "bindings/python/native/memory.h"
#include "bindings/python/native/queue.h"

// Each is in the file of its name.
extern PyMethodDef array_functions[], device_functions[], dlpack_functions[], event_functions[],
    graph_functions[], image_functions[], memory_functions[], order_functions[],
    program_functions[], queue_handle_functions[], rng_functions[], sizes_functions[],
    transfer_functions[];

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "anydev._native", .m_size = -1};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
  PyMethodDef *const parts[] = {array_functions,        device_functions, dlpack_functions,
                                event_functions,        graph_functions,  image_functions,
                                memory_functions,       order_functions,  program_functions,
                                queue_handle_functions, rng_functions,    sizes_functions,
                                transfer_functions};
  PyObject *module = calls_init() ? PyModule_Create(&definition) : NULL;
  for (size_t i = 0; module && i < COUNT_OF(parts); i++) {
    if (PyModule_AddFunctions(module, parts[i]) < 0) Py_CLEAR(module);
  }
  if (module && !(queues_init(module) && memories_init(module) && arrays_init(module) &&
                  launches_init(module))) {
    Py_CLEAR(module);
  }
  return module;
}
