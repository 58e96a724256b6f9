// Records of any size, passed in order from one writer to one reader without a lock. It grows by
// segments, so the writer never waits. The caller tells the reader when there is a record, with a
// release and an acquire of its own.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { RING_ALIGNMENT = 16 };

struct ring {
  _Alignas(64) char *write_at;
  struct segment *write_segment;
  char *write_end;
  _Alignas(64) char *read_at;
  struct segment *read_segment;
  _Atomic(struct segment *) spare; // handed from the reader to the writer by exchange
};

bool ring_init(struct ring *ring);

// The ring must be empty.
void ring_destroy(struct ring *ring);

// Forgets all records, wherever the reader had got to, and leaks their segments. For the child of a
// fork that caught the reader at work.
void ring_abandon_records(struct ring *ring);

// Room for the next record, or NULL if memory runs out.
void *ring_push(struct ring *ring, size_t size);

// The oldest record, which must exist, and its removal.
void *ring_front(struct ring *ring);
void ring_pop(struct ring *ring);
