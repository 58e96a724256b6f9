#include "queue/staging.h"

#include "queue/queue.h"

enum { CHUNK_BYTES = 4 << 20 };

size_t staging_chunk(const anydev_device *device, size_t size) {
  size_t chunk = CHUNK_BYTES;
  while (chunk > device->info.max_alloc_bytes / 4 && chunk > device->alignment) {
    chunk /= 2;
  }
  return size < chunk ? size : chunk;
}

anydev_status staging_bounce(anydev_queue *queue, char *to, const char *from, size_t size) {
  size_t chunk = staging_chunk(queue->device, size);
  void *temporary;
  TRY(anydev_queue_alloc(queue, ANYDEV_MEMORY_DEVICE, chunk, &temporary));
  anydev_status status = ANYDEV_OK;
  for (size_t done = 0; status == ANYDEV_OK && done < size; done += chunk) {
    size_t length = size - done < chunk ? size - done : chunk;
    status = anydev_copy(queue, temporary, from + done, length);
    if (status == ANYDEV_OK) status = anydev_copy(queue, to + done, temporary, length);
  }
  anydev_queue_free(queue, temporary);
  return status;
}

// The application's queues may be busy, so staging has its own. One is kept for the next copy.
static anydev_status borrow_queue(anydev_device *device, anydev_queue **queue) {
  *queue = atomic_exchange_explicit(&device->spare_queue, NULL, memory_order_acquire);
  return *queue ? ANYDEV_OK : queue_create(device, 0, queue);
}

// Waits for the queue. Returns `status` with its message, or else the queue's failure.
static anydev_status return_queue(anydev_queue *queue, anydev_status status) {
  char *saved = error_save();
  anydev_status finished = queue_finish(queue, CLEAR_FAILURE);
  anydev_status outcome = status == ANYDEV_OK ? finished : status;
  error_restore(saved, status == ANYDEV_OK ? finished : ANYDEV_OK);

  saved = error_save();
  anydev_queue_destroy(
      atomic_exchange_explicit(&queue->device->spare_queue, queue, memory_order_acq_rel));
  error_restore(saved, ANYDEV_OK);
  return outcome;
}

struct relay {
  anydev_queue *reader, *writer;
  size_t chunk;
  void *buffers[2];
};

// While one buffer is being written to the destination, the other is read from the source.
static anydev_status relay_chunks(const struct relay *relay, char *to, const char *from,
                                  size_t size) {
  for (size_t done = 0, turn = 0; done < size; done += relay->chunk, turn ^= 1) {
    size_t length = size - done < relay->chunk ? size - done : relay->chunk;
    TRY(anydev_copy(relay->reader, relay->buffers[turn], from + done, length));
    TRY(queue_finish(relay->reader, KEEP_FAILURE));
    TRY(queue_finish(relay->writer, KEEP_FAILURE));
    TRY(anydev_copy(relay->writer, to + done, relay->buffers[turn], length));
  }
  return ANYDEV_OK;
}

static anydev_status copy_between_devices(anydev_queue *reader, const struct region *to,
                                          const struct region *from) {
  struct relay relay = {.reader = reader, .chunk = staging_chunk(reader->device, to->size)};
  anydev_device *source = reader->device;
  TRY(borrow_queue(to->block->slab->device, &relay.writer));
  anydev_status status = anydev_alloc(source, ANYDEV_MEMORY_HOST, relay.chunk, &relay.buffers[0]);
  if (status == ANYDEV_OK && to->size > relay.chunk) {
    status = anydev_alloc(source, ANYDEV_MEMORY_HOST, relay.chunk, &relay.buffers[1]);
  }
  if (status == ANYDEV_OK) status = relay_chunks(&relay, to->address, from->address, to->size);
  status = return_queue(relay.writer, status);
  anydev_free(relay.buffers[0]);
  anydev_free(relay.buffers[1]);
  return status;
}

anydev_status staging_copy(anydev_queue *queue, const struct region *to,
                           const struct region *from) {
  TRY(queue_finish(queue, KEEP_FAILURE));
  bool reads_host = region_is_host_accessible(from);
  anydev_queue *helper;
  TRY(borrow_queue((reads_host ? to : from)->block->slab->device, &helper));
  if (reads_host || region_is_host_accessible(to) ||
      device_reaches(helper->device, region_owner(to))) {
    return return_queue(helper, anydev_copy(helper, to->address, from->address, to->size));
  }
  return return_queue(helper, copy_between_devices(helper, to, from));
}
