#include "bindings/python/native/owner.h"

#include <anydev/anydev.h>
#include <stdatomic.h>
#include <stdlib.h>

struct owner {
  struct owner *next;
  PyObject *object;
  void *import;
};

unsigned threads_submitting;
static struct owner *ended_imports;      // under the GIL
static _Atomic(struct owner *) released; // a push releases, and owner_collect's exchange acquires

struct owner *owner_hold(PyObject *object) {
  struct owner *owner = malloc(sizeof *owner);
  if (!owner) return (void *)PyErr_NoMemory();
  *owner = (struct owner){.object = Py_NewRef(object)};
  return owner;
}

void owner_release(void *owner) {
  struct owner *node = owner;
  node->next = atomic_load_explicit(&released, memory_order_relaxed);
  while (!atomic_compare_exchange_weak_explicit(&released, &node->next, node, memory_order_release,
                                                memory_order_relaxed)) {
  }
}

// Imports may overlap, and anydev forbids freeing one while a thread names an address inside it.
// The node is not the one that the import releases, which the free may put on the other list.
void owner_end_import(struct owner *node, void *pointer) {
  node->import = pointer;
  node->next = ended_imports;
  ended_imports = node;
  owner_collect();
}

static void drop(struct owner *owner) {
  PyObject *type;
  PyObject *value;
  PyObject *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  for (struct owner *next; owner; owner = next) {
    next = owner->next;
    Py_DECREF(owner->object);
    free(owner);
  }
  PyErr_Restore(type, value, traceback);
}

void owner_collect(void) {
  if (ended_imports && threads_submitting == 0) {
    struct owner *ended = ended_imports;
    ended_imports = NULL;
    for (const struct owner *node = ended; node; node = node->next) {
      anydev_free(node->import);
    }
    drop(ended);
  }
  if (!atomic_load_explicit(&released, memory_order_relaxed)) return;
  drop(atomic_exchange_explicit(&released, NULL, memory_order_acquire));
}
