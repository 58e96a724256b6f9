#include "base/os/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/spawn.h"

enum { LONGEST_POLL_MS = 60000 };

static int milliseconds_until(uint64_t deadline_ns) {
  return os_milliseconds_until(deadline_ns, LONGEST_POLL_MS);
}

// ---- Starting

// A failure shows as the end of the output. The shutdown reaches the program even if another thread
// has forked and so holds the socket open.
static void send_input(const struct child *child, struct slice input) {
  while (input.length && milliseconds_until(child->deadline_ns)) {
    ssize_t count = send(child->channel, input.start, input.length, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count >= 0) {
      input = slice_between(input.start + count, slice_end(input));
    } else if (errno == EAGAIN || errno == EINTR) {
      poll(&(struct pollfd){child->channel, POLLOUT, 0}, 1, milliseconds_until(child->deadline_ns));
    } else {
      break;
    }
  }
  shutdown(child->channel, SHUT_WR);
}

int child_start(struct child *child, const char *path, char *const *variables, struct slice input) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return errno;
  struct os_program program = {(const char *[]){path, NULL}, variables, .input = ends[1]};
  int error = os_spawn(&program, &child->process);
  close(ends[1]);
  if (error) {
    close(ends[0]);
    return error;
  }
  child->channel = ends[0];
  send_input(child, input);
  return 0;
}

// ---- Waiting

// Returns whether the output has ended.
static bool receive(struct child *child) {
  while (child->output.size <= child->max_output && !child->output.failed) {
    char block[4096];
    ssize_t count = recv(child->channel, block, sizeof block, MSG_DONTWAIT);
    if (count == 0) return true;
    if (count < 0) return errno != EAGAIN && errno != EINTR;
    buffer_append(&child->output, block, (size_t)count);
  }
  return false;
}

// Only a child whose output is still open is killed. Where SIGCHLD is ignored, the number of one
// that has ended may already be another process's.
static bool has_finished(struct child *child) {
  if (!receive(child)) {
    child->was_late = milliseconds_until(child->deadline_ns) == 0;
    bool is_full = child->output.size > child->max_output || child->output.failed;
    if (!child->was_late && !is_full) return false;
    kill(child->process, SIGKILL);
  }
  close(child->channel);
  os_wait_for_process(child->process);
  return true;
}

size_t child_wait_any(struct child *const *children, size_t count) {
  for (;;) {
    struct pollfd channels[MAX_CHILDREN];
    uint64_t deadline_ns = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
      if (has_finished(children[i])) return i;
      channels[i] = (struct pollfd){children[i]->channel, POLLIN, 0};
      if (children[i]->deadline_ns < deadline_ns) deadline_ns = children[i]->deadline_ns;
    }
    poll(channels, count, milliseconds_until(deadline_ns));
  }
}
