// The inside of a program that child_start or peer_start runs, and that gives its work to a worker
// which may do anything: crash, hang, print without end, or leave processes behind.
#pragma once

#include "base/buffer.h"
#include "base/os/forked_worker.h"

// False if neither of those started this program. Otherwise it turns core dumps off.
bool supervisor_begin(void);

// The program's input and output. The first is like os_read_file.
int supervisor_read(size_t limit, struct buffer *input);
_Noreturn void supervisor_answer_and_exit(struct slice output);

enum { SUPERVISOR_KEPT_OUTPUT = 1024 };

struct supervision {
  // The caller sets these, and zeroes the rest.
  void (*work)(void *context);
  void *context;
  const char *greeting; // is output once the worker exists, and before it begins
  uint64_t timeout_ms;

  enum worker_state state; // WORKER_RUNNING if it had to be killed
  char fate[128];          // such as "exited with status 1"
  uint64_t elapsed_ns;
  char printed[SUPERVISOR_KEPT_OUTPUT + 1]; // the end, which is where last words are
};

// Runs the work until it ends, its time is up or the application has gone, and then kills all that
// it started. False if no worker could be started. The work may itself supervise, in a process
// that it forks for that.
bool supervisor_run(struct supervision *supervision);

// For a peer. Runs the work, which is given the socket, until it ends or the application hangs up.
// If it ended, this sends its fate as text, perhaps twice. Once the work runs no more, this hangs
// up, kills all that was started, and exits.
_Noreturn void supervisor_guard(void (*work)(int socket));
