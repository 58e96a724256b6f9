#include "plugins/cpu/ring.h"

#include <assert.h>
#include <stdlib.h>

#include "base/numbers.h"

// Small enough that two of them stay in the first-level cache.
enum { SEGMENT_BYTES = 8 << 10 };

struct segment {
  size_t capacity;
  _Alignas(RING_ALIGNMENT) char records[];
};

// Stands before each record. A segment always keeps room for a last one, which leads to the next.
struct header {
  _Alignas(RING_ALIGNMENT) size_t size; // with the header; 0 at the end of a segment
  struct segment *next;
};

static struct header *header_at(char *position) {
  return (struct header *)(void *)position;
}

static struct segment *obtain_segment(struct ring *ring, size_t needed) {
  struct segment *segment = atomic_exchange_explicit(&ring->spare, NULL, memory_order_acquire);
  if (!segment || segment->capacity < needed) {
    free(segment);
    size_t capacity = MAX(needed, SEGMENT_BYTES);
    segment = malloc(sizeof *segment + capacity);
    if (segment) segment->capacity = capacity;
  }
  return segment;
}

static void write_into(struct ring *ring, struct segment *segment) {
  ring->write_segment = segment;
  ring->write_at = segment->records;
  ring->write_end = segment->records + segment->capacity;
}

bool ring_init(struct ring *ring) {
  atomic_init(&ring->spare, NULL);
  ring->read_segment = obtain_segment(ring, 0);
  if (!ring->read_segment) return false;
  write_into(ring, ring->read_segment);
  ring->read_at = ring->write_at;
  return true;
}

void ring_destroy(struct ring *ring) {
  free(ring->read_segment);
  free(atomic_load_explicit(&ring->spare, memory_order_acquire));
}

void ring_abandon_records(struct ring *ring) {
  ring->read_segment = ring->write_segment;
  ring->read_at = ring->write_at;
}

void *ring_push(struct ring *ring, size_t size) {
  size = sizeof(struct header) + round_up(size, RING_ALIGNMENT);
  if ((size_t)(ring->write_end - ring->write_at) < size + sizeof(struct header)) {
    struct segment *segment = obtain_segment(ring, size + sizeof(struct header));
    if (!segment) return NULL;
    *header_at(ring->write_at) = (struct header){0, segment};
    write_into(ring, segment);
  }
  struct header *header = header_at(ring->write_at);
  header->size = size;
  ring->write_at += size;
  return header + 1;
}

void *ring_front(struct ring *ring) {
  if (header_at(ring->read_at)->size == 0) {
    struct segment *finished = ring->read_segment;
    ring->read_segment = header_at(ring->read_at)->next;
    ring->read_at = ring->read_segment->records;
    free(atomic_exchange_explicit(&ring->spare, finished, memory_order_acq_rel));
  }
  return header_at(ring->read_at) + 1;
}

void ring_pop(struct ring *ring) {
  assert(header_at(ring->read_at)->size != 0); // ring_front has moved on to the record's segment
  ring->read_at += header_at(ring->read_at)->size;
}
