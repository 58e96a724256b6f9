#include "base/os/peer.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/os/spawn.h"

struct parcel {
  struct msghdr header;
  struct iovec bytes;
  _Alignas(struct cmsghdr) char files[CMSG_SPACE(PEER_FILES * sizeof(int))];
};

static void parcel_init(struct parcel *parcel, void *message, size_t size) {
  *parcel = (struct parcel){.bytes = {message, size}};
  parcel->header = (struct msghdr){.msg_iov = &parcel->bytes,
                                   .msg_iovlen = 1,
                                   .msg_control = parcel->files,
                                   .msg_controllen = sizeof parcel->files};
}

static int send_greeting(int socket, const int files[PEER_FILES], struct slice greeting) {
  struct parcel parcel;
  parcel_init(&parcel, (void *)greeting.start, greeting.length);
  struct cmsghdr *part = CMSG_FIRSTHDR(&parcel.header);
  part->cmsg_len = CMSG_LEN(PEER_FILES * sizeof(int));
  part->cmsg_level = SOL_SOCKET;
  part->cmsg_type = SCM_RIGHTS;
  memcpy(CMSG_DATA(part), files, PEER_FILES * sizeof(int));
  return sendmsg(socket, &parcel.header, MSG_NOSIGNAL) < 0 ? errno : 0;
}

int peer_start(struct peer *peer, const char *path, const int files[PEER_FILES],
               struct slice greeting) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return errno;
  struct os_program program = {.arguments = (const char *[]){path, NULL},
                               .variables = os_inheritable_variables(),
                               .input = ends[1],
                               .shares_output = true};
  int error = send_greeting(ends[0], files, greeting);
  if (!error) error = os_spawn(&program, &peer->process);
  close(ends[1]);
  if (error) close(ends[0]);
  peer->socket = ends[0];
  return error;
}

bool peer_receive_greeting(int socket, int files[PEER_FILES], void *greeting, size_t size) {
  struct parcel parcel;
  parcel_init(&parcel, greeting, size);
  if (recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC | MSG_TRUNC) != (ssize_t)size) return false;
  const struct cmsghdr *part = CMSG_FIRSTHDR(&parcel.header);
  if (!part || part->cmsg_len != CMSG_LEN(PEER_FILES * sizeof(int))) return false;
  memcpy(files, CMSG_DATA(part), PEER_FILES * sizeof(int));
  return true;
}

bool peer_has_news(int socket, int timeout_ms) {
  return poll(&(struct pollfd){socket, POLLIN, 0}, 1, timeout_ms) > 0;
}

void peer_hang_up(const struct peer *peer) {
  enum { PATIENCE_MS = 1000 };
  shutdown(peer->socket, SHUT_WR);
  TEMP_FAILURE_RETRY(poll(&(struct pollfd){peer->socket, POLLRDHUP, 0}, 1, PATIENCE_MS));
  shutdown(peer->socket, SHUT_RDWR);
}

void peer_close(const struct peer *peer) {
  close(peer->socket);
}
