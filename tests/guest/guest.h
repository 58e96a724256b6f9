// What the tests of exit, fork and signals share: one backend under test, some work on it, and
// child processes.
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "support/harness.h"

// The backend that GUEST_BACKEND names. GUEST_KEYS may replace its section of the config, and
// GUEST_DEVICE may select its device.
const char *backend(void);
bool backend_is(const char *name);

// Lists the CPU plugin and that backend, followed by `more` lines of config.
void use_backend(const char *more);
anydev_device *backend_device(void);

enum { WORK_WORDS = 1 << 14 };

// One of each kind of handle. Submitting a step adds 1 to each word of `words`.
struct work {
  anydev_device *device;
  anydev_queue *queue;
  anydev_program *program; // NULL on a stand-in driver, where a step is a fill
  anydev_kernel *kernel;
  anydev_event *event;
  uint32_t *words;
  void *large, *shared;
  uint32_t steps;
};

// Creates everything and submits one step, with no wait.
void work_start(struct work *work, anydev_device *device);
anydev_status work_step(struct work *work);

// Waits, and checks the words if that succeeds.
anydev_status work_check(const struct work *work);

// Frees and destroys everything, which must succeed.
void work_release(struct work *work);

// Does all of the above.
void assert_usable(anydev_device *device);

// Forks. The child dies of SIGALRM if it hangs.
pid_t fork_child(void);
void assert_succeeds(pid_t child);

// Runs `body` in a child that then leaves with _exit.
void in_child(void (*body)(void));
