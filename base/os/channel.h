// Either end of a socket of whole messages between two of anydev's processes.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// False once the other end has gone.
bool channel_send(int channel, const void *message, size_t size);

// Gives the message's size, or 0 once the other end has gone.
size_t channel_receive_up_to(int channel, void *message, size_t capacity);

static inline bool channel_receive(int channel, void *message, size_t size) {
  return channel_receive_up_to(channel, message, size) == size;
}
