#include "base/os/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/environment.h"

enum { LONGEST_POLL_MS = 60000 };

static int milliseconds_until(uint64_t deadline_ns) {
  uint64_t now = os_now_ns();
  uint64_t left = now < deadline_ns ? (deadline_ns - now) / OS_NS_PER_MS + 1 : 0;
  return left < LONGEST_POLL_MS ? (int)left : LONGEST_POLL_MS;
}

// ---- Starting

static int plan_files(posix_spawn_file_actions_t *actions, int channel) {
  int error = posix_spawn_file_actions_adddup2(actions, channel, STDIN_FILENO);
  for (int file = STDOUT_FILENO; !error && file <= STDERR_FILENO; file++) {
    error = posix_spawn_file_actions_addopen(actions, file, "/dev/null", O_WRONLY, 0);
  }
  return error;
}

// In a group of its own, it is spared a Ctrl-C that the application may mean to survive.
static void plan_signals(posix_spawnattr_t *attributes) {
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(attributes, &signals);
  posix_spawnattr_setflags(attributes,
                           POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
}

static int spawn(const char *path, int channel, pid_t *process) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  plan_signals(&attributes);
  char *arguments[] = {(char *)path, NULL};
  // The program may get our privileges without the mark that makes libraries distrust variables.
  char **variables = os_is_privileged() ? (char *[]){NULL} : environ;
  int error = plan_files(&actions, channel);
  if (!error) error = posix_spawn(process, path, &actions, &attributes, arguments, variables);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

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

int child_start(struct child *child, const char *path, struct slice input) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return errno;
  int error = spawn(path, ends[1], &child->process);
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
  while (waitpid(child->process, NULL, 0) < 0 && errno == EINTR) {
  }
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
