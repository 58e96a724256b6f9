// Keeping the worker to its deadline, and telling how it ended.
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/surroundings.h"
#include "base/text.h"
#include "core/probe/answer.h"
#include "core/probe/helper/helper.h"
#include "core/probe/request.h"

enum { KEPT_OUTPUT = 1024, REAPING_MS = 1000 };

struct worker {
  pid_t process; // also its group
  struct transcript *transcript;
  int output, deaths;
  siginfo_t end; // with si_pid 0 while it runs
  size_t printed_size;
  char printed[KEPT_OUTPUT + 1];
};

static bool start(const struct request *request, struct worker *worker) {
  sigset_t deaths;
  sigemptyset(&deaths);
  sigaddset(&deaths, SIGCHLD);
  int output[2];
  worker->transcript = mmap(NULL, sizeof *worker->transcript, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  worker->deaths = signalfd(-1, &deaths, SFD_NONBLOCK | SFD_CLOEXEC);
  if (worker->transcript == MAP_FAILED || worker->deaths < 0 || pipe(output) != 0) return false;
  sigprocmask(SIG_BLOCK, &deaths, NULL);
  // Orphans would otherwise go to the application, if that is a container's first process.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  pid_t supervisor = getpid();
  worker->process = fork();
  if (worker->process < 0) return false;
  setpgid(worker->process, worker->process); // on both sides, as either may run first
  if (worker->process == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != supervisor) _exit(EXIT_FAILURE);
    sigprocmask(SIG_UNBLOCK, &deaths, NULL);
    close(worker->deaths);
    close(output[0]);
    work(request, worker->transcript, output[1]);
  }
  send(CHANNEL, PROBE_GREETING, strlen(PROBE_GREETING), MSG_NOSIGNAL);
  worker->transcript->may_begin = true;
  close(output[1]);
  worker->output = output[0];
  fcntl(worker->output, F_SETFL, O_NONBLOCK);
  return true;
}

// Takes as much as a pipe holds, and keeps the end, which is where last words are.
static void read_output(struct worker *worker) {
  static char block[KEPT_OUTPUT + (64 << 10)];
  memcpy(block, worker->printed, worker->printed_size);
  ssize_t count =
      read(worker->output, block + worker->printed_size, sizeof block - worker->printed_size);
  if (count == 0) worker->output = -1;
  if (count <= 0) return;
  size_t total = worker->printed_size + (size_t)count;
  worker->printed_size = total < KEPT_OUTPUT ? total : KEPT_OUTPUT;
  for (size_t i = 0; i < worker->printed_size; i++) {
    char byte = block[total - worker->printed_size + i];
    worker->printed[i] = (char)(byte ? byte : ' ');
  }
}

// Returns when the worker has ended, the time is up, or the application has gone. The worker is
// left unreaped, so that the number of its group is not given to another.
static void watch(struct worker *worker, uint64_t deadline_ns) {
  for (uint64_t now; !worker->end.si_pid && (now = os_now_ns()) < deadline_ns;) {
    struct pollfd files[] = {
        {CHANNEL, 0, 0}, {worker->deaths, POLLIN, 0}, {worker->output, POLLIN, 0}};
    poll(files, COUNT_OF(files), (int)((deadline_ns - now - 1) / OS_NS_PER_MS + 1));
    if (files[0].revents) return;
    struct signalfd_siginfo death;
    if (read(worker->deaths, &death, sizeof death) > 0) {
      waitid(P_PID, (id_t)worker->process, &worker->end, WEXITED | WNOHANG | WNOWAIT);
    }
    read_output(worker);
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

// One that is stuck inside the kernel cannot be reaped, and must not hold up the answer.
static void dismiss(const struct worker *worker) {
  kill(-worker->process, SIGKILL);
  kill(worker->process, SIGKILL);
  uint64_t deadline_ns = os_now_ns() + (uint64_t)REAPING_MS * OS_NS_PER_MS;
  for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
    if (reaped) continue;
    if (os_now_ns() > deadline_ns) return;
    kill_children();
    os_sleep_ns(OS_NS_PER_MS);
  }
}

static struct slice last_line(const char *text) {
  struct slice printed = slice_trim(slice_of(text));
  const char *newline = memrchr(printed.start, '\n', printed.length);
  return newline ? slice_between(newline + 1, slice_end(printed)) : printed;
}

static struct outcome describe_death(const struct worker *worker, uint64_t timeout_ms) {
  static char message[KEPT_OUTPUT + 256];
  struct outcome outcome = {.status = ANYDEV_ERROR_BACKEND, .message = message};
  int code = worker->end.si_status;
  int length;
  if (!worker->end.si_pid) {
    outcome.fate = FATE_TIMED_OUT;
    outcome.status = ANYDEV_ERROR_TIMEOUT;
    length = snprintf(message, sizeof message, "timed out after %" PRIu64 " ms", timeout_ms);
  } else if (worker->end.si_code == CLD_EXITED) {
    outcome.fate = FATE_EXITED;
    length = snprintf(message, sizeof message, "exited with status %d", code);
  } else {
    outcome.fate = FATE_CRASHED;
    const char *name = sigabbrev_np(code);
    length = snprintf(message, sizeof message, "crashed with SIG%s (signal %d, %s)",
                      name ? name : "RT", code, strsignal(code));
  }
  struct slice words = last_line(worker->printed);
  if (words.length) {
    snprintf(message + length, sizeof message - (size_t)length, "; it last printed: %.*s",
             words.length < 200 ? (int)words.length : 200, words.start);
  }
  return outcome;
}

static bool has_record(struct slice records, enum record_kind kind) {
  return answer_next(&records, kind, &(struct record){0});
}

bool supervise(const struct request *request, struct buffer *answer) {
  static struct worker worker;
  uint64_t started = os_now_ns();
  if (!start(request, &worker)) return false;
  watch(&worker, started + request->timeout_ms * OS_NS_PER_MS);
  uint64_t elapsed = os_now_ns() - started;
  dismiss(&worker);
  read_output(&worker);

  size_t size = atomic_load_explicit(&worker.transcript->size, memory_order_acquire);
  struct slice records = {worker.transcript->bytes, size <= ANSWER_MAX_BYTES ? size : 0};
  buffer_append(answer, records.start, records.length);
  if (worker.printed_size) {
    answer_put(answer, &(struct record){RECORD_OUTPUT, .text = worker.printed});
  }
  if (has_record(records, RECORD_OUTCOME)) return true;
  struct outcome death = describe_death(&worker, request->timeout_ms);
  death.nanoseconds = elapsed;
  death.may_be_cached = true;
  if (!has_record(records, RECORD_VARIABLE)) {
    // It declared none, or did not get that far, so any might be the cause.
    answer_put(answer,
               &(struct record){RECORD_VARIABLE, .dependency = {"*", state_of_variables("*")}});
  }
  answer_put(answer, &(struct record){RECORD_OUTCOME, .outcome = death});
  return true;
}
