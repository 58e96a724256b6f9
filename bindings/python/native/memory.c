#include "bindings/python/native/memory.h"

#include "base/macros.h"
#include "bindings/python/native/owner.h"

PyTypeObject *memory_type;

static bool read_kind(PyObject *name, anydev_memory_kind *kind) {
  static const char *const names[] = {"device", "host", "shared"};
  for (size_t i = 0; PyUnicode_Check(name) && i < COUNT_OF(names); i++) {
    *kind = (anydev_memory_kind)i;
    if (PyUnicode_CompareWithASCIIString(name, names[i]) == 0) return true;
  }
  raise_status(ANYDEV_ERROR_INVALID_ARGUMENT, "memory must be one of device, host, shared, not %R",
               name);
  return false;
}

// Takes over `uses`, which may be NULL for a failure.
static struct memory *create(PyObject *driver, PyObject *kind, PyObject *uses) {
  struct memory *memory = uses ? (struct memory *)PyType_GenericAlloc(memory_type, 0) : NULL;
  if (!memory) {
    Py_XDECREF(uses);
    return NULL;
  }
  memory->driver = Py_NewRef(driver);
  memory->kind = Py_NewRef(kind);
  memory->uses = uses;
  return memory;
}

static void destroy(struct memory *memory) {
  if (memory->weak_references) PyObject_ClearWeakRefs(&memory->base);
  if (memory->reader) {
    // A free goes behind all that anydev has submitted, and an event goes behind the other's work.
    anydev_event *event;
    anydev_event_record(PyCapsule_GetPointer(memory->reader, QUEUE_CAPSULE), &event);
    anydev_event_destroy(event);
    Py_DECREF(memory->reader);
  }
  if (memory->import_node) {
    owner_end_import(memory->import_node, memory->pointer);
  } else if (!memory->keeps) {
    anydev_free(memory->pointer);
  }
  Py_XDECREF(memory->keeps);
  Py_DECREF(memory->uses);
  Py_DECREF(memory->kind);
  Py_DECREF(memory->driver);
  object_destroy(memory);
}

static PyObject *no_uses(void) {
  PyObject *list = PyList_New(0);
  PyObject *uses = list ? PyTuple_Pack(1, list) : NULL;
  Py_XDECREF(list);
  return uses;
}

struct memory *memory_alloc(PyObject *driver, anydev_device *device, PyObject *kind, size_t size) {
  anydev_memory_kind number;
  struct memory *memory = read_kind(kind, &number) ? create(driver, kind, no_uses()) : NULL;
  if (memory && !CALL(anydev_alloc(device, number, size, &memory->pointer))) Py_CLEAR(memory);
  return memory;
}

static PyObject *memory_import(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *driver;
  anydev_device *device;
  PyObject *kind;
  PyObject *owner;
  anydev_foreign_memory foreign = {.struct_size = sizeof foreign, .release = owner_release};
  if (!PyArg_ParseTuple(args, "OO&OO&O&O", &driver, as_device, &device, &kind, as_address,
                        &foreign.address, as_size, &foreign.size, &owner) ||
      !read_kind(kind, &foreign.kind)) {
    return NULL;
  }
  struct memory *memory = create(driver, kind, no_uses());
  bool is_imported = memory && (memory->import_node = owner_hold(owner)) &&
                     (foreign.user_data = owner_hold(owner)) &&
                     CALL(anydev_memory_import(device, &foreign, &memory->pointer));
  if (is_imported) return &memory->base;
  if (foreign.user_data) owner_release(foreign.user_data);
  Py_XDECREF((PyObject *)memory);
  return NULL;
}

// Memory that lasts because `keeps` does: a share in an import, or an image.
static PyObject *memory_borrow(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *driver;
  PyObject *kind;
  void *pointer;
  PyObject *uses;
  PyObject *keeps;
  if (!PyArg_ParseTuple(args, "OUO&O!O", &driver, &kind, as_address, &pointer, &PyTuple_Type, &uses,
                        &keeps)) {
    return NULL;
  }
  struct memory *memory = create(driver, kind, Py_NewRef(uses));
  if (!memory) return NULL;
  memory->pointer = pointer;
  memory->keeps = Py_NewRef(keeps);
  return &memory->base;
}

static PyObject *memory_set_reader(PyObject *Py_UNUSED(module), PyObject *args) {
  struct memory *memory;
  PyObject *queue;
  if (!PyArg_ParseTuple(args, "O!O", memory_type, &memory, &queue) ||
      !as_queue(queue, &(anydev_queue *){NULL})) {
    return NULL;
  }
  if (!memory->reader) memory->reader = Py_NewRef(queue);
  return Py_NewRef(Py_None);
}

// The start of the allocation or import that holds an address, or 0.
// It keeps the GIL, and so cannot run beside the free of an import.
static PyObject *pointer_base(PyObject *Py_UNUSED(module), PyObject *number) {
  void *pointer;
  anydev_pointer_info info;
  if (!as_address(number, &pointer)) return NULL;
  return PyLong_FromVoidPtr(anydev_pointer_query(pointer, &info) == ANYDEV_OK ? info.base : NULL);
}

PyMethodDef memory_functions[] = {
    FUNCTION(memory_import, VARARGS),
    FUNCTION(memory_borrow, VARARGS),
    FUNCTION(memory_set_reader, VARARGS),
    FUNCTION(pointer_base, O),
    {0},
};

static PyMemberDef members[] = {
    {"address", T_ULONG, offsetof(struct memory, pointer), READONLY, NULL},
    {"driver", T_OBJECT, offsetof(struct memory, driver), READONLY, NULL},
    {"kind", T_OBJECT, offsetof(struct memory, kind), READONLY, NULL},
    {"uses", T_OBJECT, offsetof(struct memory, uses), READONLY, NULL},
    {"keeps", T_OBJECT, offsetof(struct memory, keeps), READONLY, NULL},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(struct memory, weak_references), READONLY, NULL},
    {0},
};

bool memories_init(PyObject *module) {
  PyType_Slot slots[] = {SLOT(tp_dealloc, destroy), {Py_tp_members, members}, {0}};
  PyType_Spec spec = {"anydev._native.Memory", sizeof(struct memory), 0,
                      Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  return (memory_type = type_add(module, &spec)) != NULL;
}
