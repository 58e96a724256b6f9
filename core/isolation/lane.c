#include "core/isolation/lane.h"

#include <string.h>

#include "base/numbers.h"

enum { KEPT_BYTES = 256 << 10, MAX_FETCHED_CELLS = 16 };

static struct cell *cell_after(struct lane *lane, uint64_t count) {
  return &lane->cells[count % LANE_CELLS];
}

// ---- Sending

static bool has_room(void *context) {
  struct endpoint *endpoint = context;
  endpoint->known_read = atomic_load(&endpoint->out->read);
  return endpoint->sent - endpoint->known_read != LANE_CELLS || atomic_load(endpoint->is_over);
}

// Only the end of a message rings the bell, so the receiver may be asleep before a full lane.
static bool await_room(struct endpoint *endpoint) {
  if (UNLIKELY(endpoint->sent - endpoint->known_read == LANE_CELLS) && !has_room(endpoint)) {
    os_bell_wake(endpoint->other_bell);
    os_bell_wait(endpoint->own_bell, endpoint->spin_ns, has_room, endpoint);
  }
  return endpoint->sent - endpoint->known_read < LANE_CELLS;
}

bool endpoint_send(struct endpoint *endpoint, struct buffer *message) {
  memcpy(message->data, &(uint64_t){message->size}, sizeof(uint64_t));
  for (size_t done = 0; await_room(endpoint); done += CELL_BYTES) {
    struct cell *cell = cell_after(endpoint->out, endpoint->sent++);
    if (message->size - done <= CELL_BYTES) {
      memcpy(cell->bytes, message->data + done, message->size - done);
      atomic_store(&cell->number, endpoint->sent);
      os_bell_ring(endpoint->other_bell);
      return true;
    }
    memcpy(cell->bytes, message->data + done, CELL_BYTES);
    atomic_store_explicit(&cell->number, endpoint->sent, memory_order_release);
  }
  return false;
}

// ---- Receiving

static bool has_changed(void *context) {
  const struct endpoint *endpoint = context;
  uint64_t count = endpoint->received;
  uint64_t former = count < LANE_CELLS ? 0 : count + 1 - LANE_CELLS;
  return atomic_load(&cell_after(endpoint->in, count)->number) != former ||
         atomic_load(endpoint->is_over);
}

// Room is given back by halves, so that a sender who is ahead wakes seldom, and in good time.
static inline bool receive_cell(struct endpoint *endpoint, struct buffer *message) {
  char *room = buffer_extend(message, CELL_BYTES);
  if (!room) return false;
  if (!has_changed(endpoint))
    os_bell_wait(endpoint->own_bell, endpoint->spin_ns, has_changed, endpoint);
  const struct cell *cell = cell_after(endpoint->in, endpoint->received);
  if (atomic_load(&cell->number) != endpoint->received + 1) return false;
  memcpy(room, cell->bytes, CELL_BYTES);
  if (++endpoint->received % (LANE_CELLS / 2) == 0) {
    atomic_store(&endpoint->in->read, endpoint->received);
    os_bell_ring(endpoint->other_bell);
  }
  return true;
}

// Starts to bring cells from the sender's processor, all at once.
static void fetch_cells(const struct endpoint *endpoint, uint64_t bytes) {
  for (uint64_t i = 0; i < MAX_FETCHED_CELLS && i * CELL_BYTES < bytes; i++) {
    __builtin_prefetch(cell_after(endpoint->in, endpoint->received + i));
  }
}

bool endpoint_receive(struct endpoint *endpoint, struct buffer *message) {
  uint64_t size;
  bool is_behind = has_changed(endpoint);
  message_reset(message);
  if (!receive_cell(endpoint, message)) return false;
  memcpy(&size, message->data, sizeof size);
  if (size > MAX_MESSAGE_BYTES) return false;
  if (size > CELL_BYTES) fetch_cells(endpoint, size - CELL_BYTES);
  while (message->size < size) {
    if (!receive_cell(endpoint, message)) return false;
  }
  buffer_set_size(message, (size_t)size);
  if (is_behind) fetch_cells(endpoint, size); // the next is probably there too, and of such a size
  return true;
}

void message_reset(struct buffer *message) {
  if (UNLIKELY(message->capacity > KEPT_BYTES)) buffer_free(message);
  message->size = 0;
  message->failed = false;
}
