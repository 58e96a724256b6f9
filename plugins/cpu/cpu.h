// What the parts of the CPU plugin share, and the slots that each provides.
#ifndef ANYDEV_PLUGINS_CPU_CPU_H
#define ANYDEV_PLUGINS_CPU_CPU_H

#include "base/os/c_locale.h"
#include "base/os/file.h"
#include "plugins/common/locks.h"
#include "plugins/cpu/workers.h"

// How long a fork waits for a running command, and again for the dynamic loader.
enum { FORK_PATIENCE_NS = 1000000000, FORK_POLL_NS = 50000 };

struct anydev_plugin_device {
  struct workers *workers;
  const anydev_plugin_host *host;
  uint32_t formats;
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

PLUGIN_SLOT(queue_create) cpu_queue_create;
PLUGIN_SLOT(queue_destroy) cpu_queue_destroy;
PLUGIN_SLOT(sync) cpu_sync;
PLUGIN_SLOT(queue_wait_event) cpu_queue_wait_event;
PLUGIN_SLOT(event_record) cpu_event_record;
PLUGIN_SLOT(event_destroy) cpu_event_destroy;
PLUGIN_SLOT(event_wait) cpu_event_wait;
PLUGIN_SLOT(event_elapsed) cpu_event_elapsed;

void queues_at_fork(anydev_plugin_device *device, anydev_plugin_fork_stage stage);

// ---- transfer.c

PLUGIN_SLOT(copy) cpu_copy;
PLUGIN_SLOT(fill) cpu_fill;

// ---- launch.c

PLUGIN_SLOT(launch) cpu_launch;

// ---- program.c

PLUGIN_SLOT(program_create) cpu_program_create;
PLUGIN_SLOT(program_destroy) cpu_program_destroy;
PLUGIN_SLOT(program_binary) cpu_program_binary;

void modules_at_fork(anydev_plugin_fork_stage stage);

// ---- compiler.c

bool compiler_find(const anydev_plugin_host *host, char path[PATH_MAX]);

// Compiles OpenCL C into a saved module (see module.h), in an empty buffer.
anydev_status compiler_build(const anydev_plugin_host *host, const anydev_plugin_source *source,
                             struct buffer *binary);
PLUGIN_SLOT(build_identity) cpu_build_identity;

#endif
