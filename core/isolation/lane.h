// Messages of any size between two processes, through a ring of bytes in each direction.
//
// Each side keeps its own positions to itself, and copies a message out before it looks at it. So
// whatever the other writes can garble a message, and do nothing worse.
#pragma once

#include "base/buffer.h"
#include "base/os/bell.h"

enum { LANE_BYTES = 32 << 10, MAX_MESSAGE_BYTES = 1 << 30 };

// Storing either count releases the bytes before it to the other side, whose bell is then rung.
struct lane {
  _Alignas(CACHE_LINE) _Atomic uint64_t written;
  _Alignas(CACHE_LINE) _Atomic uint64_t read;
  _Alignas(CACHE_LINE) char bytes[LANE_BYTES];
};

// One side's view of two lanes, for one thread at a time.
struct endpoint {
  struct lane *out, *in;
  os_bell *own_bell, *other_bell;
  const atomic_bool *is_over; // ends every wait
  uint64_t spin_ns;
  uint64_t sent, received;
  uint64_t known_read, known_written; // the other side's counts, when they were last needed
};

// A message starts with 8 bytes for its whole size, which sending fills in. Both fail once all is
// over, or if the other side makes no sense. Receiving also fails if `message` does.
bool endpoint_send(struct endpoint *endpoint, struct buffer *message);
bool endpoint_receive(struct endpoint *endpoint, struct buffer *message);

// Empties a buffer for the next message, and frees it if the last was large.
void message_reset(struct buffer *message);
