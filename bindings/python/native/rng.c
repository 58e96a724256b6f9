// Random number engines.
#include "bindings/python/native/call.h"

#include <anydev/rng.h>
#include <string.h>

DEFINE_HANDLE(rng)

static PyObject *rng_create(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_device *device;
  int engine;
  anydev_rng *rng;
  if (!PyArg_ParseTuple(args, "O&i", as_device, &device, &engine) ||
      !CALL(anydev_rng_create(device, (anydev_rng_engine)engine, NULL, 0, &rng))) {
    return NULL;
  }
  return wrap_rng(rng);
}

static PyObject *rng_seed(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_rng *rng;
  void *words;
  size_t count;
  return none_if(
      PyArg_ParseTuple(args, "O&O&O&", as_rng, &rng, as_address, &words, as_size, &count) &&
      SUBMIT(anydev_rng_seed(rng, words, count)));
}

static PyObject *rng_skip(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_rng *rng;
  uint64_t words;
  return none_if(PyArg_ParseTuple(args, "O&O&", as_rng, &rng, as_u64, &words) &&
                 CALL(anydev_rng_skip(rng, words)));
}

struct request {
  anydev_queue *queue;
  anydev_rng *rng;
  void *out;
  size_t count;
  int is_double;
  double a, b;
};

static anydev_status draw(const char *distribution, struct request r) {
  if (strcmp(distribution, "bits") == 0) return anydev_rng_bits(r.queue, r.rng, r.out, r.count);
  bool is_normal = strcmp(distribution, "normal") == 0;
  if (r.is_double) {
    return (is_normal ? anydev_rng_normal_f64 : anydev_rng_uniform_f64)(r.queue, r.rng, r.out,
                                                                        r.count, r.a, r.b);
  }
  return (is_normal ? anydev_rng_normal_f32 : anydev_rng_uniform_f32)(
      r.queue, r.rng, r.out, r.count, (float)r.a, (float)r.b);
}

static PyObject *rng_draw(PyObject *Py_UNUSED(module), PyObject *args) {
  struct request r;
  const char *distribution;
  return none_if(PyArg_ParseTuple(args, "O&O&sO&O&pdd", as_queue, &r.queue, as_rng, &r.rng,
                                  &distribution, as_address, &r.out, as_size, &r.count,
                                  &r.is_double, &r.a, &r.b) &&
                 SUBMIT(draw(distribution, r)));
}

PyMethodDef rng_functions[] = {
    FUNCTION(rng_create, VARARGS),
    FUNCTION(rng_seed, VARARGS),
    FUNCTION(rng_skip, VARARGS),
    FUNCTION(rng_draw, VARARGS),
    {0},
};
