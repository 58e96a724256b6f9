// Images, and the copies between them and arrays.
#include "bindings/python/native/call.h"

#include <anydev/image.h>

DEFINE_HANDLE(image)

// The image's capsule, and the pointer that a launch takes.
static PyObject *image_create(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_device *device;
  anydev_image_desc desc = {.struct_size = sizeof desc};
  anydev_image *image;
  if (!PyArg_ParseTuple(args, "O&iii(O&O&O&)", as_device, &device, &desc.type, &desc.channel_order,
                        &desc.channel_type, as_size, &desc.width, as_size, &desc.height, as_size,
                        &desc.depth) ||
      !CALL(anydev_image_create(device, &desc, &image))) {
    return NULL;
  }
  return Py_BuildValue("NN", wrap_image(image), PyLong_FromVoidPtr(image));
}

// Between a box of the image and pixels that have no gaps.
static PyObject *image_copy(PyObject *Py_UNUSED(module), PyObject *args) {
  anydev_queue *queue;
  anydev_image *image;
  anydev_image_box box;
  void *pixels;
  int is_write;
  return none_if(PyArg_ParseTuple(args, "O&O&(O&O&O&)(O&O&O&)O&p", as_queue, &queue, as_image,
                                  &image, as_size, &box.x, as_size, &box.y, as_size, &box.z,
                                  as_size, &box.width, as_size, &box.height, as_size, &box.depth,
                                  as_address, &pixels, &is_write) &&
                 SUBMIT(is_write ? anydev_image_write(queue, image, &box, pixels, 0, 0)
                                 : anydev_image_read(queue, image, &box, pixels, 0, 0)));
}

PyMethodDef image_functions[] = {
    FUNCTION(image_create, VARARGS),
    FUNCTION(image_copy, VARARGS),
    {0},
};
