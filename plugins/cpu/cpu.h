// What the parts of the CPU plugin share.
#pragma once

#include "base/os/c_locale.h"
#include "formats/cpu_module.h"
#include "plugins/common/locks.h"
#include "plugins/common/slots.h"
#include "plugins/cpu/workers.h"

DECLARE_USUAL_SLOTS(cpu)

// How long a fork waits for a running command, and again for the dynamic loader.
enum { FORK_PATIENCE_NS = 1000000000, FORK_POLL_NS = 50000 };

#define CPU_FORMATS \
  (ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_HOST) | ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_NATIVE))

struct anydev_plugin_device {
  struct workers *workers;
  os_mutex lock; // for the list
  struct list queues;
  atomic_bool lacks_workers; // in a child, until its first use; cleared with release
};

struct anydev_plugin_kernel {
  anydev_host_function function;
  void *user_data;
  bool is_compiled;
  os_locale locale; // in which a compiled kernel prints, whatever the application's is
  bool sees_groups; // so it is given work-groups of a useful size, even if the launch sets none
  char name[64];    // for messages
};

// ---- queue.c

// Starts each record in a queue. `run` returns false if it must be run again later.
struct command {
  bool (*run)(anydev_plugin_queue *queue, struct command *command);
};

// Room for a command of `size` bytes, or NULL. Fill it in, then submit it.
void *queue_reserve(anydev_plugin_queue *queue, size_t size);
void queue_submit(anydev_plugin_queue *queue);

// For a running command.
struct workers *queue_workers(const anydev_plugin_queue *queue);
void queue_fail(anydev_plugin_queue *queue, anydev_status status, const char *format, ...)
    ANYDEV_PRINTF(3, 4);

void queues_at_fork(anydev_plugin_device *device, anydev_plugin_fork_stage stage);

// ---- program.c

void modules_at_fork(anydev_plugin_fork_stage stage);

// ---- scratch.c

// For a module that was saved with this size of stack.
struct module_scratch scratch_for_module(size_t stack_bytes);

// After a kernel, on its thread.
void scratch_trim(void);
