#include "integrations/ggml/stream.h"

#include "integrations/ggml/buffer.h"
#include "integrations/ggml/order.h"

struct stream {
  struct ggml_backend ggml;
  struct work work;
};

static anydev_queue *queue_of(ggml_backend_t backend) {
  return ((struct stream *)backend)->work.queue;
}

static const char *name_of(ggml_backend_t backend) {
  return device_of(backend->device)->name;
}

// ---- Events, whose context is their last recording or NULL

ggml_backend_event_t event_create(ggml_backend_dev_t device) {
  ggml_backend_event_t event = calloc(1, sizeof *event);
  if (event) event->device = device;
  return event;
}

void event_destroy(ggml_backend_dev_t device, ggml_backend_event_t event) {
  (void)device;
  anydev_event_destroy(event->context);
  free(event);
}

void event_wait(ggml_backend_dev_t device, ggml_backend_event_t event) {
  if (!event->context) return;
  device_insist(device_of(device), "wait for an event",
                anydev_event_wait(event->context, ANYDEV_FOREVER));
}

static void record_event(ggml_backend_t backend, ggml_backend_event_t event) {
  anydev_event *recorded;
  device_insist(device_of(backend->device), "record an event",
                anydev_event_record(queue_of(backend), &recorded));
  anydev_event_destroy(event->context);
  event->context = recorded;
}

static void follow_event(ggml_backend_t backend, ggml_backend_event_t event) {
  if (!event->context) return;
  device_insist(device_of(backend->device), "follow an event",
                anydev_queue_wait_event(queue_of(backend), event->context));
}

// ---- Copies

static void set_rows(ggml_backend_t backend, struct ggml_tensor *tensor, const void *data,
                     size_t offset, size_t size, size_t count, size_t tensor_pitch,
                     size_t host_pitch) {
  upload(queue_of(backend), tensor, data, offset,
         (struct rows){size, count, tensor_pitch, host_pitch});
}

static void get_rows(ggml_backend_t backend, const struct ggml_tensor *tensor, void *data,
                     size_t offset, size_t size, size_t count, size_t tensor_pitch,
                     size_t host_pitch) {
  download(queue_of(backend), tensor, data, offset,
           (struct rows){size, count, tensor_pitch, host_pitch});
}

static void set_tensor(ggml_backend_t backend, struct ggml_tensor *tensor, const void *data,
                       size_t offset, size_t size) {
  set_rows(backend, tensor, data, offset, size, 1, size, size);
}

static void get_tensor(ggml_backend_t backend, const struct ggml_tensor *tensor, void *data,
                       size_t offset, size_t size) {
  get_rows(backend, tensor, data, offset, size, 1, size, size);
}

// The source's stream makes the copy, so that its later work cannot change the tensor too soon.
static bool copy_tensor(ggml_backend_t source, ggml_backend_t target,
                        const struct ggml_tensor *from, struct ggml_tensor *to) {
  if (source->iface.get_name != name_of || !device_holding(from) || !device_holding(to))
    return false;
  struct ggml_backend_event event = {0};
  record_event(target, &event);
  follow_event(source, &event);
  device_insist(device_holding(to), "copy a tensor",
                anydev_copy(queue_of(source), to->data, from->data, ggml_nbytes(from)));
  record_event(source, &event);
  follow_event(target, &event);
  anydev_event_destroy(event.context);
  return true;
}

// ---- Computing

static void synchronize(ggml_backend_t backend) {
  device_insist(device_of(backend->device), "finish its work",
                anydev_queue_sync(queue_of(backend)));
}

// It waits, since ggml has no later way to hear that the device was lost, and would take whatever
// is in memory for the result.
static enum ggml_status compute(ggml_backend_t backend, struct ggml_cgraph *graph) {
  struct device *device = device_of(backend->device);
  if (atomic_load(&device->has_failed)) return GGML_STATUS_FAILED;
  os_lock(&device->lock);
  anydev_status status = replays_submit(&device->replays, &((struct stream *)backend)->work, graph);
  os_unlock(&device->lock);
  if (status != ANYDEV_ERROR_UNSUPPORTED) device_check(device, "compute a graph", status);
  synchronize(backend);
  if (status == ANYDEV_ERROR_OUT_OF_MEMORY) return GGML_STATUS_ALLOC_FAILED;
  return status == ANYDEV_OK && !atomic_load(&device->has_failed) ? GGML_STATUS_SUCCESS
                                                                  : GGML_STATUS_FAILED;
}

static void arrange(ggml_backend_t backend, struct ggml_cgraph *graph) {
  const struct kernels *kernels = &device_of(backend->device)->kernels;
  if (!kernels->are_for_processors || kernels->matrix_program) order_gather_siblings(graph);
}

#if GGML_BACKEND_API_VERSION >= 3
static void optimise(ggml_backend_t backend, struct ggml_cgraph *graph,
                     struct ggml_backend_graph_optimize_params *unused) {
  (void)unused;
  arrange(backend, graph);
}
#else
#define optimise arrange
#endif

// ---- Streams

static void destroy(ggml_backend_t backend) {
  struct device *device = device_of(backend->device);
  struct stream *stream = (struct stream *)backend;
  os_lock(&device->lock);
  replays_forget(&device->replays);
  if (--device->stream_count == 0) kernels_unload(&device->kernels);
  os_unlock(&device->lock);
  anydev_queue_destroy(stream->work.queue);
  work_free_scratches(&stream->work);
  free(stream);
}

static bool open_stream(struct device *device, struct stream *stream) {
  os_lock(&device->lock);
  device->stream_count++;
  anydev_status status =
      device->kernels.program ? ANYDEV_OK : kernels_load(device->handle, &device->kernels);
  const char *misfit = device->kernels.misfit;
  os_unlock(&device->lock);
  if (misfit) {
    GGML_LOG_ERROR(
        "%s: cannot start: the kernel %s needs more local memory or larger groups than the device "
        "has\n",
        device->name, misfit);
    return false;
  }
  if (status == ANYDEV_OK) status = anydev_queue_create(device->handle, 0, &stream->work.queue);
  return device_check(device, "start", status);
}

ggml_backend_t stream_create(ggml_backend_dev_t ggml_device, const char *parameters) {
  (void)parameters;
  static ggml_guid guid = "ggml on anydev.";
  static const struct ggml_backend_i calls = {.get_name = name_of,
                                              .free = destroy,
                                              .set_tensor_async = set_tensor,
                                              .get_tensor_async = get_tensor,
                                              .set_tensor_2d_async = set_rows,
                                              .get_tensor_2d_async = get_rows,
                                              .cpy_tensor_async = copy_tensor,
                                              .synchronize = synchronize,
                                              .graph_compute = compute,
                                              .event_record = record_event,
                                              .event_wait = follow_event,
                                              .graph_optimize = optimise};
  struct device *device = device_of(ggml_device);
  struct stream *stream = malloc(sizeof *stream);
  if (!stream) return NULL;
  *stream = (struct stream){{&guid, calls, ggml_device, NULL}, {.kernels = &device->kernels}};
  if (open_stream(device, stream)) return &stream->ggml;
  destroy(&stream->ggml);
  return NULL;
}
