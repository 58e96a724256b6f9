#include "base/os/supervisor.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/death_watch.h"
#include "base/os/file.h"
#include "base/os/thread.h"

enum { APPLICATION = STDIN_FILENO };

// A peer's worker may hold gigabytes of a device, which its successor is going to need.
enum { REAPING_MS = 1000, PEER_REAPING_MS = 10000 };

static int output_pipe[2]; // for what the worker prints

bool supervisor_begin(void) {
  struct stat input;
  if (fstat(APPLICATION, &input) != 0 || !S_ISSOCK(input.st_mode)) return false;
  // With a limit of 0, Linux still pipes the whole process to a program that collects crashes.
  setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
  return true;
}

int supervisor_read(size_t limit, struct buffer *input) {
  return os_read_open_file(APPLICATION, limit, input);
}

void supervisor_answer_and_exit(struct slice output) {
  channel_send(APPLICATION, output.start, output.length);
  shutdown(APPLICATION, SHUT_WR);
  _exit(output.length ? EXIT_SUCCESS : EXIT_FAILURE);
}

// It begins when the supervisor hangs up. A driver then finds only the standard files open.
static void serve(int channel, const void *context) {
  const struct supervision *supervision = context;
  channel_receive(channel, &(char){0}, 1);
  int nothing = open("/dev/null", O_RDONLY);
  if (dup2(nothing, APPLICATION) < 0) close(APPLICATION);
  dup2(output_pipe[1], STDOUT_FILENO);
  dup2(output_pipe[1], STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  setvbuf(stdout, NULL, _IONBF, 0);
  supervision->work(supervision->context);
  // A driver's destructors have nothing to add but more ways to crash or hang.
  _exit(EXIT_SUCCESS);
}

// Takes as much as a pipe holds.
static void read_output(char printed[SUPERVISOR_KEPT_OUTPUT + 1]) {
  static char block[SUPERVISOR_KEPT_OUTPUT + (64 << 10)];
  size_t size = (size_t)(stpcpy(block, printed) - block);
  ssize_t count = read(output_pipe[0], block + size, sizeof block - size);
  if (count == 0) output_pipe[0] = -1;
  if (count <= 0) return;
  size += (size_t)count;
  for (size_t i = size > SUPERVISOR_KEPT_OUTPUT ? size - SUPERVISOR_KEPT_OUTPUT : 0; i < size;
       i++) {
    *printed++ = (char)(block[i] ? block[i] : ' ');
  }
}

// Those that left the worker's group have become ours, or will once their parents are dead.
static void kill_children(void) {
  struct buffer list = {0};
  if (os_read_file("/proc/thread-self/children", 1 << 20, &list) != 0) return;
  char *rest = list.data;
  for (long child; (child = strtol(rest, &rest, 10)) > 0;) {
    kill((pid_t)child, SIGKILL);
  }
  buffer_free(&list);
}

// The worker has not been reaped, so the number of its group has not been given to another. A
// process that is stuck inside the kernel cannot be reaped, and must not hold up the answer.
static void kill_descendants(const struct worker *worker, uint64_t patience_ms) {
  kill(-worker->process, SIGKILL);
  kill(worker->process, SIGKILL);
  uint64_t deadline_ns = os_now_ns() + patience_ms * OS_NS_PER_MS;
  for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
    if (reaped) continue;
    if (os_now_ns() > deadline_ns) return;
    kill_children();
    os_sleep_ns(OS_NS_PER_MS);
  }
}

static void note_fate(struct supervision *supervision, const struct worker *worker) {
  char *fate = supervision->fate;
  size_t size = sizeof supervision->fate;
  supervision->state = worker->state;
  if (worker->state == WORKER_RUNNING) {
    snprintf(fate, size, "timed out after %" PRIu64 " ms", supervision->timeout_ms);
  } else if (worker->state == WORKER_EXITED) {
    snprintf(fate, size, "exited with status %d", worker->code);
  } else {
    const char *name = sigabbrev_np(worker->code);
    snprintf(fate, size, "crashed with SIG%s (signal %d, %s)", name ? name : "RT", worker->code,
             strsignal(worker->code));
  }
}

bool supervisor_run(struct supervision *supervision) {
  uint64_t started_ns = os_now_ns();
  // Orphans would otherwise go to the application, if that is a container's first process.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  struct worker worker = {0};
  if (pipe(output_pipe) != 0 || !worker_start(&worker, serve, supervision)) return false;
  setpgid(worker.process, worker.process);
  channel_send(APPLICATION, supervision->greeting, strlen(supervision->greeting));
  close(worker.channel);
  close(output_pipe[1]);
  fcntl(output_pipe[0], F_SETFL, O_NONBLOCK);

  uint64_t deadline_ns = started_ns + supervision->timeout_ms * OS_NS_PER_MS;
  while (worker_wait(&worker, deadline_ns, output_pipe[0], APPLICATION)) {
    read_output(supervision->printed);
    if (worker.state != WORKER_RUNNING || os_now_ns() >= deadline_ns) break;
  }
  supervision->elapsed_ns = os_now_ns() - started_ns;
  kill_descendants(&worker, REAPING_MS);
  read_output(supervision->printed);
  note_fate(supervision, &worker);
  return true;
}

// ---- For a peer

// The application's output may be closed, and a file of the driver's must not take its number.
static _Noreturn void serve_as_peer(void (*work)(int socket), pid_t supervisor) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) _exit(EXIT_FAILURE);
  setpgid(0, 0);
  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0); // see halt
  signal(SIGTTOU, SIG_IGN); // it prints from the background
  int socket = fcntl(APPLICATION, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(APPLICATION);
  int nothing;
  do {
    nothing = open("/dev/null", O_RDWR);
  } while (nothing >= 0 && nothing <= STDERR_FILENO);
  close(nothing);
  setvbuf(stdout, NULL, _IONBF, 0);
  work(socket);
  _exit(EXIT_SUCCESS);
}

// Unlike worker_wait, it never wakes without cause.
static void await_end_or_hang_up(struct worker *worker) {
  sigset_t deaths;
  sigemptyset(&deaths);
  sigaddset(&deaths, SIGCHLD);
  sigprocmask(SIG_BLOCK, &deaths, NULL);
  struct pollfd files[] = {{APPLICATION, POLLRDHUP, 0}, {signalfd(-1, &deaths, 0), POLLIN, 0}};
  while (!worker_has_ended(worker) && !files[0].revents) {
    poll(files, COUNT_OF(files), -1);
    struct signalfd_siginfo taken;
    if (files[1].revents && read(files[1].fd, &taken, sizeof taken) < 0) return;
  }
}

// A thread on another processor runs on until an interrupt reaches it, which the barrier waits for.
static void halt(const struct worker *worker) {
  kill(worker->process, SIGKILL);
  syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0);
}

static void send_fate(const struct worker *worker) {
  struct supervision supervision = {0};
  note_fate(&supervision, worker);
  channel_send(APPLICATION, supervision.fate, strlen(supervision.fate));
}

static struct death_watch *death_watch;

static void *send_fate_early(void *worker) {
  if (death_watch_wait(death_watch, worker)) send_fate(worker);
  return NULL;
}

void supervisor_guard(void (*work)(int socket)) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  pid_t supervisor = getpid();
  death_watch = death_watch_create();
  struct worker worker = {.process = death_watch ? fork() : -1};
  if (worker.process < 0) _exit(EXIT_FAILURE);
  if (worker.process == 0) {
    death_watch_join(death_watch);
    serve_as_peer(work, supervisor);
  }
  struct worker watched = worker;
  os_thread watcher;
  if (os_thread_start(&watcher, 0, send_fate_early, &watched) == 0) pthread_detach(watcher);
  await_end_or_hang_up(&worker);
  halt(&worker);
  if (worker.state != WORKER_RUNNING) send_fate(&worker);
  shutdown(APPLICATION, SHUT_WR);
  kill_descendants(&worker, PEER_REAPING_MS);
  _exit(EXIT_SUCCESS);
}
