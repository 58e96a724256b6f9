#include "bindings/python/native/queue.h"

#include "base/numbers.h"
#include "bindings/python/native/event.h"

PyTypeObject *queue_type;
static PyTypeObject *batch_type;
static uint64_t last_number;

PyObject *queue_hold(struct queue *queue, anydev_queue **native) {
  if (queue->handle) return as_queue(queue->handle, native) ? Py_NewRef(queue->handle) : NULL;
  raise_status(ANYDEV_ERROR_INVALID_ARGUMENT, "%U: the queue is closed", queue->device_id);
  return NULL;
}

// ---- Batches

static uint64_t reset_count;
static PyObject *last_resets; // by device id, the count that its latest reset reached

bool batches_outdate(const char *device_id) {
  if (!last_resets && !(last_resets = PyDict_New())) return false;
  PyObject *count = PyLong_FromUnsignedLongLong(++reset_count);
  bool is_noted = count && PyDict_SetItemString(last_resets, device_id, count) == 0;
  Py_XDECREF(count);
  return is_noted;
}

static bool is_outdated(const struct batch *batch) {
  if (batch->reset_count == reset_count) return false;
  PyObject *count = PyDict_GetItem(last_resets, batch->queue->device_id);
  return count && PyLong_AsUnsignedLongLong(count) > batch->reset_count;
}

struct batch *queue_open_batch(struct queue *queue) {
  if (queue->batch && !is_outdated(queue->batch))
    return (struct batch *)Py_NewRef(&queue->batch->base);
  queue->batch = (struct batch *)PyType_GenericAlloc(batch_type, 0);
  if (!queue->batch) return NULL;
  queue->batch->queue = (struct queue *)Py_NewRef(&queue->base);
  queue->batch->reset_count = reset_count;
  return queue->batch;
}

static void destroy_batch(struct batch *batch) {
  if (batch->queue->batch == batch) batch->queue->batch = NULL;
  Py_XDECREF(batch->end);
  Py_DECREF(&batch->queue->base);
  object_destroy(batch);
}

// Ends the open batch with a new event.
static PyObject *record(struct queue *queue) {
  anydev_queue *native;
  PyObject *handle = queue_hold(queue, &native);
  if (!handle) return NULL;
  struct batch *batch = (struct batch *)Py_XNewRef((PyObject *)queue->batch);
  queue->batch = NULL;
  if (batch) batch->number = ++last_number;
  PyObject *event = event_record(native);
  if (batch) batch->end = Py_XNewRef(event);
  Py_XDECREF((PyObject *)batch);
  Py_DECREF(handle);
  return event;
}

PyObject *batch_end(struct batch *batch) {
  struct queue *queue = batch->queue;
  if (!queue->handle || is_outdated(batch)) return Py_NewRef(Py_None); // closing it waited
  if (!batch->end) return record(queue);
  // An event keeps its failure, but an array is rid of one that a sync has raised.
  return Py_NewRef(batch->number < queue->cleared_number ? queue->cleared_event : batch->end);
}

// ---- Waiting

bool queue_wait_for(struct queue *queue, PyObject *event) {
  anydev_queue *native;
  PyObject *handle = queue_hold(queue, &native);
  bool is_ordered = handle && event_precede(event, native);
  queue->submitted++;
  Py_XDECREF(handle);
  return is_ordered;
}

bool queue_await_end(struct queue *queue) {
  uint64_t submitted = queue->submitted;
  PyObject *event = record(queue);
  bool has_finished = event && event_await(event);
  if (has_finished) queue->finished = MAX(queue->finished, submitted);
  Py_XDECREF(event);
  return has_finished || forgive_status();
}

static void note_cleared_failure(struct queue *queue, anydev_queue *native, uint64_t number) {
  struct exception failure = exception_save();
  PyObject *event = event_record(native);
  if (event) {
    PyObject *earlier = queue->cleared_event;
    queue->cleared_event = event;
    queue->cleared_number = number;
    Py_XDECREF(earlier);
  }
  exception_restore(failure);
}

// ---- The type

static PyObject *sync_method(struct queue *queue, PyObject *Py_UNUSED(args)) {
  anydev_queue *native;
  PyObject *handle = queue_await_end(queue) ? queue_hold(queue, &native) : NULL;
  if (!handle) return NULL;
  uint64_t number = ++last_number;
  bool has_succeeded = CALL(anydev_queue_sync(native));
  if (!has_succeeded) note_cleared_failure(queue, native, number);
  Py_DECREF(handle);
  return none_if(has_succeeded);
}

static PyObject *record_method(struct queue *queue, PyObject *Py_UNUSED(args)) {
  return record(queue);
}

static PyObject *wait_for_method(struct queue *queue, PyObject *event) {
  return none_if(queue_wait_for(queue, event));
}

static PyObject *await_end_method(struct queue *queue, PyObject *Py_UNUSED(args)) {
  return none_if(queue_await_end(queue));
}

// Leaves the queue closed, and gives what was its handle, or None.
static PyObject *take_handle_method(struct queue *queue, PyObject *Py_UNUSED(args)) {
  PyObject *handle = queue->handle;
  queue->handle = NULL;
  return handle ? handle : Py_NewRef(Py_None);
}

static int init_queue(struct queue *queue, PyObject *args, PyObject *Py_UNUSED(keywords)) {
  PyObject *device_id;
  PyObject *handle;
  int is_imported;
  if (!PyArg_ParseTuple(args, "UOp", &device_id, &handle, &is_imported)) return -1;
  queue->device_id = Py_NewRef(device_id);
  queue->handle = Py_NewRef(handle);
  queue->is_imported = is_imported;
  return 0;
}

static void destroy_queue(struct queue *queue) {
  Py_XDECREF(queue->cleared_event);
  Py_XDECREF(queue->recorded);
  Py_XDECREF(queue->handle);
  Py_XDECREF(queue->device_id);
  object_destroy(queue);
}

static PyMethodDef methods[] = {
    {"sync", (PyCFunction)sync_method, METH_NOARGS,
     "sync($self, /)\n--\n\nWaits for the queue's work, then raises its first failure and clears "
     "it."},
    {"_record", (PyCFunction)record_method, METH_NOARGS, NULL},
    {"_wait_for", (PyCFunction)wait_for_method, METH_O, NULL},
    {"_await_end", (PyCFunction)await_end_method, METH_NOARGS, NULL},
    {"_take_handle", (PyCFunction)take_handle_method, METH_NOARGS, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"_device_id", T_OBJECT, offsetof(struct queue, device_id), READONLY, NULL},
    {"_open_handle", T_OBJECT, offsetof(struct queue, handle), READONLY, NULL},
    {"_recorded", T_OBJECT, offsetof(struct queue, recorded), READONLY, NULL},
    {0},
};

bool queues_init(PyObject *module) {
  PyType_Slot batch_slots[] = {SLOT(tp_dealloc, destroy_batch), {0}};
  PyType_Spec batch = {"anydev._native.Batch", sizeof(struct batch), 0,
                       Py_TPFLAGS_DISALLOW_INSTANTIATION, batch_slots};
  PyType_Slot queue_slots[] = {SLOT(tp_init, init_queue),
                               SLOT(tp_dealloc, destroy_queue),
                               {Py_tp_methods, methods},
                               {Py_tp_members, members},
                               {0}};
  PyType_Spec queue = {"anydev._native.Queue", sizeof(struct queue), 0, Py_TPFLAGS_BASETYPE,
                       queue_slots};
  return (batch_type = type_add(module, &batch)) && (queue_type = type_add(module, &queue));
}
