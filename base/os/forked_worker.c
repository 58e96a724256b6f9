#include "base/os/forked_worker.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/single_threaded.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/os/clock.h"
#include "base/os/library.h"

enum { LONGEST_POLL_MS = 100, SECONDS_TO_DIE = 5 };

static bool fail_to_start(struct worker *worker, int error) {
  snprintf(worker->fate, sizeof worker->fate, "cannot start a process: %s", strerror(error));
  return false;
}

bool worker_start(struct worker *worker, void (*serve)(int channel, const void *context),
                  const void *context) {
  assert(!worker->process);
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    return fail_to_start(worker, errno);
  }
  signal(SIGCHLD, SIG_DFL); // if it was inherited as ignored, waitid would learn nothing
  fflush(stdout);
  pid_t parent = getpid();
  pid_t process = fork();
  int error = errno;
  if (process == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILURE);
    close(ends[0]);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    serve(ends[1], context);
    exit(EXIT_SUCCESS);
  }
  close(ends[1]);
  if (process < 0) {
    close(ends[0]);
    return fail_to_start(worker, error);
  }
  *worker = (struct worker){process, .channel = ends[0]};
  return true;
}

bool worker_preload(const char *library, unsigned seconds) {
  const char *reason;
  alarm(seconds);
  bool is_loaded = os_library_open(library, &reason);
  alarm(0);
  return is_loaded && __libc_single_threaded;
}

bool worker_has_ended(struct worker *worker) {
  siginfo_t end = {0};
  waitid(P_PID, (id_t)worker->process, &end, WEXITED | WNOHANG | WNOWAIT);
  if (!end.si_pid) return false;
  worker->state = end.si_code == CLD_EXITED ? WORKER_EXITED : WORKER_CRASHED;
  worker->code = end.si_status;
  return true;
}

// A child of a driver may hold `input` open, so only SIGCHLD tells of a death. Another thread may
// take that signal, so no poll is long.
bool worker_wait(struct worker *worker, uint64_t deadline_ns, int input, int lifeline) {
  assert(worker->process);
  sigset_t deaths;
  sigset_t before;
  sigemptyset(&deaths);
  sigaddset(&deaths, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &deaths, &before);
  int signals = signalfd(-1, &deaths, SFD_CLOEXEC | SFD_NONBLOCK);
  struct pollfd files[] = {{input, POLLIN, 0}, {lifeline, 0, 0}, {signals, POLLIN, 0}};
  int left_ms;
  do {
    while (read(signals, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) > 0) {
    }
    left_ms = worker_has_ended(worker) ? 0 : os_milliseconds_until(deadline_ns, LONGEST_POLL_MS);
    poll(files, COUNT_OF(files), left_ms);
  } while (left_ms && !files[0].revents && !files[1].revents);
  close(signals);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return files[0].revents && !files[1].revents;
}

static uint64_t after_seconds(int seconds) {
  return os_now_ns() + (uint64_t)seconds * OS_NS_PER_SECOND;
}

void worker_kill(struct worker *worker) {
  if (!worker->process) return;
  kill(worker->process, SIGKILL);
  // One that is stuck in a kernel driver may never die.
  worker_wait(worker, after_seconds(SECONDS_TO_DIE), -1, -1);
  waitpid(worker->process, NULL, WNOHANG);
  close(worker->channel);
  worker->process = 0;
}

// Gives the process until the deadline to end. Returns whether it exited with status 0.
static bool await_end(struct worker *worker, uint64_t deadline_ns, int seconds) {
  worker_wait(worker, deadline_ns, -1, -1);
  char *fate = worker->fate;
  int code = worker->code;
  if (worker->state == WORKER_RUNNING) {
    snprintf(fate, sizeof worker->fate, "the process hung, and was killed after %d s", seconds);
  } else if (worker->state == WORKER_CRASHED) {
    snprintf(fate, sizeof worker->fate, "the process died of signal %d (%s)", code,
             strsignal(code));
  } else {
    snprintf(fate, sizeof worker->fate, "the process exited with status %d", code);
  }
  bool is_clean = worker->state == WORKER_EXITED && code == 0;
  worker_kill(worker);
  return is_clean;
}

bool worker_receive(struct worker *worker, void *message, size_t size, int seconds) {
  uint64_t deadline_ns = after_seconds(seconds);
  if (worker_wait(worker, deadline_ns, worker->channel, -1) &&
      channel_receive(worker->channel, message, size)) {
    return true;
  }
  await_end(worker, deadline_ns, seconds);
  return false;
}

bool worker_finish(struct worker *worker, int seconds) {
  shutdown(worker->channel, SHUT_WR);
  return await_end(worker, after_seconds(seconds), seconds);
}
