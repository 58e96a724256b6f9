// Running a function in a forked process that may crash or hang, with a channel of whole messages
// to it. It takes over SIGCHLD, so it is for anydev's own programs and not for the library.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/os/channel.h"

enum worker_state { WORKER_RUNNING, WORKER_EXITED, WORKER_CRASHED };

// Starts zeroed, and can be started again once it has no process.
struct worker {
  int process; // 0 while there is none
  int channel;
  enum worker_state state; // as worker_wait last saw it
  int code;                // the exit status, or the signal
  char fate[128];
};

// If one of these three returns false, there is no process any more, and `fate` says why.
//
// The child runs `serve` with its stdout sent to stderr, and then exits as a program does. It dies
// with its parent, which must not have used a device.
bool worker_start(struct worker *worker, void (*serve)(int channel, const void *context),
                  const void *context);
bool worker_receive(struct worker *worker, void *message, size_t size, int seconds);
bool worker_finish(struct worker *worker, int seconds); // closes the channel, and expects status 0

// Loads a library for later workers to inherit, and ends this process if that takes over `seconds`.
// False if it cannot be loaded, or has started a thread, which they would lack.
bool worker_preload(const char *library, unsigned seconds);

// Does nothing if there is no process.
void worker_kill(struct worker *worker);

// Sets `state` and `code` if so. The process is not reaped.
bool worker_has_ended(struct worker *worker);

// Waits until the worker has ended, the time is up or `input` can be read, and returns whether it
// can. It returns false at once if `lifeline` hangs up. Either may be -1. The process is not
// reaped.
bool worker_wait(struct worker *worker, uint64_t deadline_ns, int input, int lifeline);
