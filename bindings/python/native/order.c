#include "bindings/python/native/order.h"

#include "bindings/python/native/event.h"

static struct batch *batch_at(PyObject *list, Py_ssize_t index) {
  return (struct batch *)PyList_GetItem(list, index);
}

static struct memory *memory_at(const struct submission *submission, Py_ssize_t index) {
  return (struct memory *)PyList_GetItem(submission->memories, index);
}

static bool holds(PyObject *list, struct batch *batch) {
  return list && PySequence_Contains(list, &batch->base) > 0;
}

// Adds the memory's batches to `*found`, but for those of `own`. It keeps the GIL, so the lists
// stand still.
static bool collect(const struct memory *memory, const struct queue *own, PyObject **found) {
  for (Py_ssize_t i = PyTuple_Size(memory->uses); i-- > 0;) {
    PyObject *uses = PyTuple_GetItem(memory->uses, i);
    for (Py_ssize_t j = PyList_Size(uses); j-- > 0;) {
      struct batch *batch = batch_at(uses, j);
      if (batch->queue == own || holds(*found, batch)) continue;
      if (!*found && !(*found = PyList_New(0))) return false;
      if (PyList_Append(*found, &batch->base) < 0) return false;
    }
  }
  return true;
}

// Puts `latest`, unless it is NULL, in place of its own queue's batches and of those in `passed`.
// That list keeps their queues alive, so no destructor here can run Python's code.
static bool supersede(const struct memory *memory, PyObject *passed, struct batch *latest) {
  for (Py_ssize_t i = PyTuple_Size(memory->uses); i-- > 0;) {
    PyObject *uses = PyTuple_GetItem(memory->uses, i);
    bool is_noted = !latest;
    for (Py_ssize_t j = PyList_Size(uses); j-- > 0;) {
      struct batch *batch = batch_at(uses, j);
      if (batch == latest) {
        is_noted = true;
      } else if ((latest && batch->queue == latest->queue) || holds(passed, batch)) {
        if (PySequence_DelItem(uses, j) < 0) return false;
      }
    }
    if (!is_noted && PyList_Append(uses, &latest->base) < 0) return false;
  }
  return true;
}

// Has `queue` wait for each of the batches, or the host if that is NULL.
static bool follow(PyObject *batches, struct queue *queue) {
  for (Py_ssize_t i = 0; batches && i < PyList_Size(batches); i++) {
    PyObject *end = batch_end(batch_at(batches, i));
    bool has_followed =
        end && (end == Py_None || (queue ? queue_wait_for(queue, end) : event_await(end)));
    Py_XDECREF(end);
    if (!has_followed) return false;
  }
  return true;
}

bool memory_await(struct memory *memory) {
  PyObject *batches = NULL;
  bool has_waited = collect(memory, NULL, &batches) && follow(batches, NULL) &&
                    (!batches || supersede(memory, batches, NULL));
  Py_XDECREF(batches);
  return has_waited;
}

// ---- Submissions

bool submission_begin(struct submission *submission) {
  struct queue *queue = submission->queue;
  bool is_ready = true;
  submission->followed = NULL;
  for (Py_ssize_t i = PyList_Size(submission->memories); is_ready && i-- > 0;) {
    is_ready = queue->recorded || collect(memory_at(submission, i), queue, &submission->followed);
  }
  is_ready = is_ready && follow(submission->followed, queue) &&
             (submission->handle = queue_hold(queue, &submission->native));
  if (!is_ready) Py_CLEAR(submission->followed);
  return is_ready;
}

// The batch is taken only now, since another thread may have ended the earlier one before the
// command was in it.
static bool note_uses(const struct submission *submission) {
  struct queue *queue = submission->queue;
  queue->submitted++;
  struct batch *batch = queue_open_batch(queue);
  bool is_noted = batch != NULL;
  for (Py_ssize_t i = PyList_Size(submission->memories); is_noted && i-- > 0;) {
    is_noted = supersede(memory_at(submission, i), submission->followed, batch);
  }
  Py_XDECREF((PyObject *)batch);
  return is_noted;
}

static bool note_recorded(const struct submission *submission) {
  for (Py_ssize_t i = PyList_Size(submission->memories); i-- > 0;) {
    if (PySet_Add(submission->queue->recorded, &memory_at(submission, i)->base) < 0) return false;
  }
  return true;
}

// A call that failed may have submitted a part of its work.
bool submission_end(struct submission *submission, bool has_succeeded) {
  struct exception failure = has_succeeded ? (struct exception){0} : exception_save();
  bool is_noted = submission->queue->recorded ? note_recorded(submission) : note_uses(submission);
  Py_XDECREF(submission->followed);
  Py_DECREF(submission->handle);
  exception_restore(failure);
  return has_succeeded && is_noted;
}

// ---- For the package

static PyObject *memory_wait(PyObject *Py_UNUSED(module), PyObject *memory) {
  return none_if(require_type(memory, memory_type) && memory_await((struct memory *)memory));
}

static bool call_in_order(struct submission *submission, PyObject *command, PyObject *arguments) {
  for (Py_ssize_t i = PyList_Size(submission->memories); i-- > 0;) {
    if (!require_type(&memory_at(submission, i)->base, memory_type)) return false;
  }
  if (!submission_begin(submission)) return false;
  // The slice has room for the handle, where the command was.
  PyTuple_SetItem(arguments, 0, Py_NewRef(submission->handle));
  PyObject *result = PyObject_CallObject(command, arguments);
  Py_XDECREF(result);
  return submission_end(submission, result != NULL);
}

// submit(queue, memories, command, *arguments) orders a call of command(handle, *arguments).
static PyObject *submit(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *command = PyTuple_GetItem(args, 2);
  if (!command || !require_type(PyTuple_GetItem(args, 0), queue_type)) return NULL;
  struct submission submission = {.queue = (struct queue *)PyTuple_GetItem(args, 0),
                                  .memories = PySequence_List(PyTuple_GetItem(args, 1))};
  PyObject *arguments = submission.memories ? PyTuple_GetSlice(args, 2, PY_SSIZE_T_MAX) : NULL;
  bool has_succeeded = arguments && call_in_order(&submission, command, arguments);
  Py_XDECREF(arguments);
  Py_XDECREF(submission.memories);
  return none_if(has_succeeded);
}

PyMethodDef order_functions[] = {
    FUNCTION(memory_wait, O),
    FUNCTION(submit, VARARGS),
    {0},
};
