// Keeping the owners of foreign memory and streams alive for as long as anydev uses them.
//
// The news that anydev has finished comes on any thread, in a callback that must not call anydev.
// Dropping a reference there could run any destructor, so it waits for the end of a call.
#include "binding.h"

#include <stdatomic.h>

struct keep {
  struct keep *next;
  PyObject *owner;
  void *import;
};

unsigned threads_submitting;
static struct keep *ended_imports;      // under the GIL
static _Atomic(struct keep *) released; // a push releases, and keep_tidy's exchange acquires

struct keep *keep_create(PyObject *owner) {
  struct keep *keep = malloc(sizeof *keep);
  if (!keep) return (void *)PyErr_NoMemory();
  *keep = (struct keep){.owner = Py_NewRef(owner)};
  return keep;
}

void keep_release(void *keep) {
  struct keep *node = keep;
  node->next = atomic_load_explicit(&released, memory_order_relaxed);
  while (!atomic_compare_exchange_weak_explicit(&released, &node->next, node, memory_order_release,
                                                memory_order_relaxed)) {
  }
}

// Imports may overlap, and anydev forbids freeing one while a thread names an address inside it.
// The node is not the import's own keep, which the free may put on the other list.
void keep_end_import(struct keep *node, void *pointer) {
  node->import = pointer;
  node->next = ended_imports;
  ended_imports = node;
  keep_tidy();
}

static void drop(struct keep *keep) {
  PyObject *type;
  PyObject *value;
  PyObject *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  for (struct keep *next; keep; keep = next) {
    next = keep->next;
    Py_DECREF(keep->owner);
    free(keep);
  }
  PyErr_Restore(type, value, traceback);
}

void keep_tidy(void) {
  if (ended_imports && threads_submitting == 0) {
    struct keep *ended = ended_imports;
    ended_imports = NULL;
    for (const struct keep *node = ended; node; node = node->next) {
      anydev_free(node->import);
    }
    drop(ended);
  }
  if (!atomic_load_explicit(&released, memory_order_relaxed)) return;
  drop(atomic_exchange_explicit(&released, NULL, memory_order_acquire));
}
