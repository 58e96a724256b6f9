// Launching a kernel, in pieces if its size is awkward and it cannot tell.
//
// In each piece, get_global_size would be the piece's own. So the source of a kernel that calls it
// gets a replacement, and each piece a note of how many ids come after it along x and y. Only a
// built-in can reach every function, so the note travels as the offset along z, and get_global_id
// is replaced too, to take it off again.
#include "plugins/opencl/opencl.h"

// A note is this arbitrary number, and then a byte for y and one for x.
enum { NOTE_MARK = 0x6b4d, NOTE_BITS = 16 };
_Static_assert(GOOD_GROUP_SIZE <= 256, "what a cut leaves over fits in a byte");

// The high half of a group's id is 0. Adding it keeps PoCL from assuming that the offset of a small
// range is small.
const char launch_preamble[] =
    "size_t __anydev_offset(unsigned __d) {"
    "  return get_global_offset(__d) + (get_group_id(__d) >> 16 >> 16);"
    "}"
    "size_t __anydev_note(void) {"
    "  return __anydev_offset(2) >> 16 == 0x6b4d ? __anydev_offset(2) : 0;"
    "}"
    "size_t __anydev_global_size(unsigned __d) {"
    "  size_t __others = __anydev_offset(__d) + (__anydev_note() >> 8 * __d & 255);"
    "  return get_global_size(__d) + (__d < 2 && __anydev_note() ? __others : 0);"
    "}"
    "size_t __anydev_global_id(unsigned __d) {"
    "  return get_global_id(__d) - (__d == 2 ? __anydev_note() : 0);"
    "}\n"
    "#undef get_global_size\n"
    "#undef get_global_id\n"
    "#define get_global_size __anydev_global_size\n"
    "#define get_global_id __anydev_global_id\n"
    "#line 1\n";

// ---- The pieces

static void add_note(const anydev_range *whole, struct grid *piece) {
  size_t note = NOTE_MARK;
  for (int i = 1; i >= 0; i--) {
    note = note << 8 | (whole->global[i] - piece->offset[i] - piece->range.global[i]);
  }
  piece->range.dims = 3;
  piece->offset[2] = note;
}

static struct split plan(const anydev_plugin_device *device, const anydev_plugin_launch *launch) {
  const anydev_plugin_kernel *kernel = launch->kernel;
  bool needs_notes = kernel->splitting == SPLITS_WITH_NOTE;
  if (kernel->splitting == SPLITS_NEVER || (needs_notes && has_offset(launch->offset)) ||
      !limits_allow_split(&device->limits, launch)) {
    return split_nothing(launch);
  }
  // A piece's own offset along z must not be taken for a note.
  bool has_long_z = (launch->offset[2] + launch->range.global[2]) >> NOTE_BITS >= NOTE_MARK;
  struct split split =
      split_launch(launch, kernel->max_group_size, needs_notes || has_long_z ? 2 : 3);
  for (unsigned i = 0; needs_notes && split.count > 1 && i < split.count; i++) {
    add_note(&launch->range, &split.pieces[i]);
  }
  return split;
}

static bool is_awkward(const size_t global[3]) {
  bool has_odd_side =
      global[0] % 64 || (global[1] > 1 && global[1] % 8) || (global[2] > 1 && global[2] % 8);
  return has_odd_side && global[0] * global[1] * global[2] > LAUNCH_COST;
}

// A single row is left to the driver.
static void choose_groups(const anydev_plugin_device *device, const anydev_plugin_kernel *kernel,
                          struct split *split) {
  if (split->count == 1 && !(device->misshapes_groups && is_awkward(split->pieces[0].range.global)))
    return;
  size_t room = MIN(kernel->max_group_size, device->is_cpu ? SIZE_MAX : GOOD_GROUP_SIZE);
  for (unsigned i = 0; i < split->count; i++) {
    anydev_range *range = &split->pieces[i].range;
    if (range->local[0] || range->global[1] * range->global[2] == 1) continue;
    choose_dividing_group(range->global, device->limits.group_dims, room, range->local);
  }
}

// ---- Enqueueing

static anydev_status set_value(anydev_plugin_device *device, cl_kernel kernel, cl_uint index,
                               const anydev_plugin_arg *arg) {
  if (arg->kind == ANYDEV_ARG_IMAGE || arg->kind == ANYDEV_ARG_SAMPLER) {
    return image_set_arg(device, kernel, index, arg);
  }
  cl_int error = device->api.clSetKernelArg(kernel, index, arg->size, arg->value);
  if (error != CL_INVALID_ARG_SIZE) return opencl_check("clSetKernelArg", error);
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
              "argument %u is %zu bytes, which is not what the kernel takes", index, arg->size);
}

static anydev_status enqueue(anydev_plugin_queue *queue, const anydev_plugin_launch *launch,
                             const struct split *split) {
  anydev_plugin_device *device = queue->device;
  anydev_plugin_kernel *kernel = launch->kernel;
  TRY(device->tier->set_pointers(queue, kernel, launch->args, launch->arg_count));
  for (cl_uint i = 0; i < launch->arg_count; i++) {
    const anydev_plugin_arg *arg = &launch->args[i];
    if (arg->kind != ANYDEV_ARG_POINTER) TRY(set_value(device, kernel->handle, i, arg));
  }
  for (const struct grid *grid = split->pieces; grid < split->pieces + split->count; grid++) {
    TRY(device->pocl
            ? pocl_enqueue(&device->api, device->pocl, queue->handle, kernel->handle,
                           &kernel->shapes, grid)
            : opencl_enqueue_range(&device->api, queue->handle, kernel->handle, grid, NULL, NULL));
  }
  return ANYDEV_OK;
}

anydev_status opencl_launch_offset(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                   const anydev_plugin_launch *launch) {
  ENTER_DRIVER(device);
  anydev_plugin_kernel *kernel = launch->kernel;
  if (kernel->has_preamble && launch->offset[2] >> NOTE_BITS == NOTE_MARK) {
    return fail(
        ANYDEV_ERROR_UNSUPPORTED,
        "in a program that calls get_global_size, offset[2] cannot be from 0x%x0000 to 0x%xffff",
        NOTE_MARK, NOTE_MARK);
  }
  struct split split = plan(device, launch);
  TRY(limits_check(device, launch, &split.pieces[0]));
  choose_groups(device, kernel, &split);
  os_lock(&kernel->lock);
  anydev_status status = enqueue(queue, launch, &split);
  os_unlock(&kernel->lock);
  order_end(queue);
  return queue_start(queue, status);
}

ONE_FRAME anydev_status opencl_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                      anydev_plugin_kernel *kernel, const anydev_range *range,
                                      const anydev_plugin_arg *args, size_t arg_count) {
  anydev_plugin_launch launch = launch_from_zero(kernel, range, args, arg_count);
  return opencl_launch_offset(device, queue, &launch);
}
