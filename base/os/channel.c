#include "base/os/channel.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

bool channel_send(int channel, const void *message, size_t size) {
  return TEMP_FAILURE_RETRY(send(channel, message, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

// If the other end leaves a message unread, ECONNRESET comes once, ahead of what it had sent.
size_t channel_receive_up_to(int channel, void *message, size_t capacity) {
  ssize_t size;
  do {
    size = recv(channel, message, capacity, 0);
  } while (size < 0 && (errno == EINTR || errno == ECONNRESET));
  return size < 0 ? 0 : (size_t)size;
}
