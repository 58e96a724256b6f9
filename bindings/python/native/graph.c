// Recording and replaying graphs.
#include "bindings/python/native/call.h"

#include "bindings/python/native/queue.h"

DEFINE_HANDLE(graph)

static PyObject *graph_begin(PyObject *Py_UNUSED(module), PyObject *object) {
  if (!require_type(object, queue_type)) return NULL;
  struct queue *queue = (struct queue *)object;
  // An event cannot be recorded later on, when somebody may want to wait for the open batch.
  PyObject *end = queue->batch ? batch_end(queue->batch) : Py_NewRef(Py_None);
  PyObject *recorded = end ? PySet_New(NULL) : NULL;
  anydev_queue *native;
  PyObject *handle = recorded ? queue_hold(queue, &native) : NULL;
  bool has_begun = handle && CALL(anydev_graph_begin(native));
  if (has_begun) queue->recorded = Py_NewRef(recorded);
  Py_XDECREF(handle);
  Py_XDECREF(recorded);
  Py_XDECREF(end);
  return none_if(has_begun);
}

static PyObject *end_recording(anydev_queue *queue, PyObject *capsule) {
  anydev_graph *graph;
  if (capsule == Py_None) return CALL(anydev_graph_end(queue, &graph)) ? wrap_graph(graph) : NULL;
  bool is_updated = as_graph(capsule, &graph) && CALL(anydev_graph_update(queue, graph));
  return is_updated ? Py_NewRef(capsule) : NULL;
}

// Gives the graph that it has updated, or for None a new one.
static PyObject *graph_end(PyObject *Py_UNUSED(module), PyObject *args) {
  struct queue *queue;
  PyObject *earlier;
  if (!PyArg_ParseTuple(args, "O!O", queue_type, &queue, &earlier)) return NULL;
  anydev_queue *native;
  PyObject *handle = queue_hold(queue, &native);
  PyObject *graph = handle ? end_recording(native, earlier) : NULL;
  if (graph || !handle) Py_CLEAR(queue->recorded);
  Py_XDECREF(handle);
  return graph;
}

static PyObject *graph_launch(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_queue *queue;
  anydev_graph *graph;
  return none_if(PyArg_ParseTuple(args, "O&O&", as_queue, &queue, as_graph, &graph) &&
                 SUBMIT(anydev_graph_launch(queue, graph)));
}

PyMethodDef graph_functions[] = {
    FUNCTION(graph_begin, O),
    FUNCTION(graph_end, VARARGS),
    FUNCTION(graph_launch, VARARGS),
    {0},
};
