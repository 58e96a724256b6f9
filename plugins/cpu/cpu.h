// What the parts of the CPU plugin share.
#pragma once

#include "base/os/c_locale.h"
#include "formats/cpu_module.h"
#include "plugins/common/locks.h"
#include "plugins/common/slots.h"
#include "plugins/cpu/workers.h"

DECLARE_USUAL_SLOTS(cpu)
DECLARE_GRAPH_SLOTS(cpu)
DECLARE_SLOT(cpu, launch_offset)
DECLARE_SLOT(cpu, copy_2d)
DECLARE_SLOT(cpu, call)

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
  os_locale locale; // in which a compiled kernel prints; NULL for a function of the application's
  enum module_groups groups;
  bool starts_at_zero; // its code knows of no offset
  char name[64];       // for messages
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
bool queue_is_paused(const anydev_plugin_queue *queue); // a fork is waiting for the command
void queue_fail(anydev_plugin_queue *queue, anydev_status status, const char *format, ...)
    ANYDEV_PRINTF(3, 4);

void queues_at_fork(anydev_plugin_device *device, anydev_plugin_fork_stage stage);

// ---- launch.c and transfer.c. The records that they write can be run any number of times, and on
// several queues at once.

anydev_status launch_check(const anydev_plugin_launch *launch);
size_t launch_record_size(const anydev_plugin_launch *launch);
void launch_write(void *record, const anydev_plugin_launch *given);

// Runs all of a launch on this thread, which must be in its kernel's locale.
void launch_run_alone(anydev_plugin_queue *queue, const struct command *command);
bool launch_has_several_groups(const struct command *command);

size_t transfer_record_size(bool is_fill);
void transfer_write_copy(void *record, const anydev_plugin_copy *copy);
void transfer_write_fill(void *record, const anydev_plugin_fill *given);

// ---- program.c

void modules_at_fork(anydev_plugin_fork_stage stage);

// ---- scratch.c

// For a module that was saved with this size of stack.
struct module_scratch scratch_for_module(size_t stack_bytes);

// After a kernel, on its thread.
void scratch_trim(void);
