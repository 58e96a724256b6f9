#include "core/isolation/lane.h"

#include <string.h>

#include "base/numbers.h"

enum { KEPT_BYTES = 256 << 10 };

// ---- Sending

static bool has_room(void *context) {
  struct endpoint *endpoint = context;
  endpoint->known_read = atomic_load(&endpoint->out->read);
  return endpoint->sent - endpoint->known_read != LANE_BYTES || atomic_load(endpoint->is_over);
}

// How many bytes can be written in one piece, or 0 for a failure.
static size_t await_room(struct endpoint *endpoint) {
  if (endpoint->sent - endpoint->known_read == LANE_BYTES) {
    os_bell_wait(endpoint->own_bell, endpoint->spin_ns, has_room, endpoint);
  }
  uint64_t unread = endpoint->sent - endpoint->known_read;
  return unread > LANE_BYTES ? 0 : LANE_BYTES - MAX(unread, endpoint->sent % LANE_BYTES);
}

bool endpoint_send(struct endpoint *endpoint, struct buffer *message) {
  memcpy(message->data, &(uint64_t){message->size}, sizeof(uint64_t));
  for (size_t done = 0; done < message->size;) {
    size_t room = await_room(endpoint);
    if (!room) return false;
    size_t size = MIN(room, message->size - done);
    memcpy(endpoint->out->bytes + endpoint->sent % LANE_BYTES, message->data + done, size);
    done += size;
    endpoint->sent += size;
    atomic_store(&endpoint->out->written, endpoint->sent);
    os_bell_ring(endpoint->other_bell);
  }
  return true;
}

// ---- Receiving

static bool has_bytes(void *context) {
  struct endpoint *endpoint = context;
  endpoint->known_written = atomic_load(&endpoint->in->written);
  return endpoint->known_written != endpoint->received || atomic_load(endpoint->is_over);
}

// How many bytes can be read in one piece, or 0 for a failure. Room is given back only once all
// that was seen has been taken, which spares most messages a store.
static size_t await_bytes(struct endpoint *endpoint) {
  if (endpoint->known_written == endpoint->received) {
    atomic_store(&endpoint->in->read, endpoint->received);
    os_bell_ring(endpoint->other_bell);
    os_bell_wait(endpoint->own_bell, endpoint->spin_ns, has_bytes, endpoint);
  }
  uint64_t unread = endpoint->known_written - endpoint->received;
  return unread > LANE_BYTES ? 0 : MIN(unread, LANE_BYTES - endpoint->received % LANE_BYTES);
}

static bool receive_up_to(struct endpoint *endpoint, struct buffer *message, size_t total) {
  while (message->size < total) {
    size_t waiting = await_bytes(endpoint);
    size_t size = MIN(waiting, total - message->size);
    buffer_append(message, endpoint->in->bytes + endpoint->received % LANE_BYTES, size);
    if (!size || message->failed) return false;
    endpoint->received += size;
  }
  return true;
}

bool endpoint_receive(struct endpoint *endpoint, struct buffer *message) {
  uint64_t size;
  message_reset(message);
  if (!receive_up_to(endpoint, message, sizeof size)) return false;
  memcpy(&size, message->data, sizeof size);
  return size <= MAX_MESSAGE_BYTES && receive_up_to(endpoint, message, (size_t)size);
}

void message_reset(struct buffer *message) {
  if (UNLIKELY(message->capacity > KEPT_BYTES)) buffer_free(message);
  message->size = 0;
  message->failed = false;
}
