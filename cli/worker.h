// A child process that may crash or hang, and a channel of whole messages to it.
#ifndef ANYDEV_CLI_WORKER_H
#define ANYDEV_CLI_WORKER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

// Starts zeroed. A call that returns false has ended the process, and left the reason in `fate`.
struct worker {
  pid_t process; // 0 while there is none
  int channel;
  char fate[128];
};

// Forks, so the caller must not have used a device. The child runs
// `serve` with its stdout sent to stderr, and then exits as a program does.
bool worker_start(struct worker *worker, void (*serve)(int channel, const void *context),
                  const void *context);

bool worker_receive(struct worker *worker, void *message, size_t size, int seconds);

// Closes the channel, and expects the process to exit with status 0.
bool worker_finish(struct worker *worker, int seconds);

// Does nothing if there is no process.
void worker_kill(struct worker *worker);

// For either end. False once the other end has gone.
bool channel_send(int channel, const void *message, size_t size);
bool channel_receive(int channel, void *message, size_t size);

#endif
