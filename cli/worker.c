#include "cli/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/clock.h"

enum { GLANCE_MS = 100, SECONDS_TO_DIE = 5 };

bool channel_send(int channel, const void *message, size_t size) {
  return TEMP_FAILURE_RETRY(send(channel, message, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

bool channel_receive(int channel, void *message, size_t size) {
  return TEMP_FAILURE_RETRY(recv(channel, message, size, 0)) == (ssize_t)size;
}

static bool fail_to_start(struct worker *worker, int error) {
  snprintf(worker->fate, sizeof worker->fate, "cannot start a process: %s", strerror(error));
  return false;
}

bool worker_start(struct worker *worker, void (*serve)(int channel, const void *context),
                  const void *context) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    return fail_to_start(worker, errno);
  }
  signal(SIGCHLD, SIG_DFL); // if it was inherited as ignored, waitpid would learn nothing
  fflush(stdout);
  pid_t process = fork();
  int error = errno;
  if (process == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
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
  worker->process = process;
  worker->channel = ends[0];
  return true;
}

static void forget(struct worker *worker) {
  close(worker->channel);
  worker->process = 0;
}

// Whether the process ended by `deadline`, in which case it is forgotten.
static bool reap(struct worker *worker, double deadline, int *ending) {
  while (waitpid(worker->process, ending, WNOHANG) != worker->process) {
    if (os_now_seconds() >= deadline) return false;
    poll(NULL, 0, 1);
  }
  forget(worker);
  return true;
}

void worker_kill(struct worker *worker) {
  if (!worker->process) return;
  kill(worker->process, SIGKILL);
  // One that is stuck in a kernel driver may never die.
  if (!reap(worker, os_now_seconds() + SECONDS_TO_DIE, &(int){0})) forget(worker);
}

static bool fail_as_hung(struct worker *worker, int seconds) {
  worker_kill(worker);
  snprintf(worker->fate, sizeof worker->fate, "the process hung, and was killed after %d s",
           seconds);
  return false;
}

static bool fail_as_ended(struct worker *worker, int ending) {
  if (WIFSIGNALED(ending)) {
    snprintf(worker->fate, sizeof worker->fate, "the process died of signal %d (%s)",
             WTERMSIG(ending), strsignal(WTERMSIG(ending)));
  } else {
    snprintf(worker->fate, sizeof worker->fate, "the process exited with status %d",
             WEXITSTATUS(ending));
  }
  return false;
}

bool worker_receive(struct worker *worker, void *message, size_t size, int seconds) {
  double deadline = os_now_seconds() + seconds;
  struct pollfd channel = {.fd = worker->channel, .events = POLLIN};
  // A child of the plugin may hold the channel open, so silence does not prove life.
  siginfo_t death = {0};
  while (poll(&channel, 1, GLANCE_MS) <= 0 && !death.si_pid && os_now_seconds() < deadline) {
    waitid(P_PID, (id_t)worker->process, &death, WEXITED | WNOHANG | WNOWAIT);
  }
  if (channel.revents && channel_receive(worker->channel, message, size)) return true;
  int ending;
  return reap(worker, deadline, &ending) ? fail_as_ended(worker, ending)
                                         : fail_as_hung(worker, seconds);
}

bool worker_finish(struct worker *worker, int seconds) {
  shutdown(worker->channel, SHUT_WR);
  int ending;
  if (!reap(worker, os_now_seconds() + seconds, &ending)) return fail_as_hung(worker, seconds);
  return ending == 0 || fail_as_ended(worker, ending);
}
