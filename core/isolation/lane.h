// Messages of any size between two processes, through a ring of cells in each direction.
//
// Each side keeps its own positions to itself, and copies a message out before it looks at it. So
// whatever the other writes can garble a message, and do nothing worse.
#pragma once

#include "base/buffer.h"
#include "base/os/bell.h"

enum { LANE_CELLS = 512, CELL_BYTES = CACHE_LINE - sizeof(uint64_t), MAX_MESSAGE_BYTES = 1 << 30 };

// A piece of a message shares its cache line with the word that announces it, since each line that
// must cross between processors adds to a round trip.
struct cell {
  _Alignas(CACHE_LINE) _Atomic uint64_t number; // from 1; releases the bytes to the receiver
  char bytes[CELL_BYTES];
};

struct lane {
  _Alignas(CACHE_LINE) _Atomic uint64_t read; // releases that many cells to the sender
  struct cell cells[LANE_CELLS];
};

// One side's view of two lanes, for one thread at a time.
struct endpoint {
  struct lane *out, *in;
  os_bell *own_bell, *other_bell;
  const atomic_bool *is_over; // ends every wait
  uint64_t spin_ns;
  uint64_t sent, received; // cells
  uint64_t known_read;     // the other side's count, when it was last needed
};

// A message starts with 8 bytes for its whole size, which sending fills in. Both fail once all is
// over, or if the other side makes no sense. Receiving also fails if `message` does.
bool endpoint_send(struct endpoint *endpoint, struct buffer *message);
bool endpoint_receive(struct endpoint *endpoint, struct buffer *message);

// Empties a buffer for the next message, and frees it if the last was large.
void message_reset(struct buffer *message);
