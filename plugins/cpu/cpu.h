// What the parts of the CPU plugin share, and the slots that each provides.
#ifndef ANYDEV_PLUGINS_CPU_CPU_H
#define ANYDEV_PLUGINS_CPU_CPU_H

#include <locale.h>
#include <pthread.h>

#include "plugins/common/host.h"
#include "plugins/common/process.h"
#include "plugins/cpu/workers.h"

// How long a fork waits for a running command, and again for the dynamic loader.
enum { FORK_PATIENCE_NS = 1000000000, FORK_POLL_US = 50 };

struct anydev_plugin_device {
  struct workers *workers;
  const anydev_plugin_host *host;
  uint32_t formats;
  pthread_mutex_t lock; // for the list
  anydev_plugin_queue *queues;
  atomic_bool
      is_dormant; // in a child until its first use; cleared with release once it has workers
};

struct anydev_plugin_kernel {
  anydev_host_function function;
  void *user_data;
  bool is_compiled;
  locale_t locale;  // in which a compiled kernel prints, whatever the application's is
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

anydev_status cpu_queue_create(anydev_plugin_device *device, unsigned flags,
                               anydev_plugin_queue **queue);
void cpu_queue_destroy(anydev_plugin_queue *queue);
anydev_status cpu_sync(anydev_plugin_device *device, anydev_plugin_queue *queue);
anydev_status cpu_queue_wait_event(anydev_plugin_queue *queue, anydev_plugin_event *event);
anydev_status cpu_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event);
void cpu_event_destroy(anydev_plugin_event *event);
anydev_status cpu_event_wait(anydev_plugin_event *event, uint64_t timeout_ns);
anydev_status cpu_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                int64_t *nanoseconds);

void queues_at_fork(anydev_plugin_device *device, anydev_plugin_fork_stage stage);

// ---- transfer.c

anydev_status cpu_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                       const anydev_plugin_span *to, const anydev_plugin_span *from);
anydev_status cpu_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                       const anydev_plugin_span *to, const void *pattern, size_t pattern_size);

// ---- launch.c

anydev_status cpu_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                         anydev_plugin_kernel *kernel, const anydev_range *range,
                         const anydev_plugin_arg *args, size_t arg_count);

// ---- program.c

anydev_status cpu_program_create(anydev_plugin_device *device, const anydev_plugin_source *source,
                                 anydev_plugin_report_kernel report, void *context,
                                 anydev_plugin_program **program);
void cpu_program_destroy(anydev_plugin_program *program);
anydev_status cpu_program_binary(anydev_plugin_program *program, anydev_plugin_report_binary report,
                                 void *context);

void modules_at_fork(anydev_plugin_fork_stage stage);

// ---- compiler.c

bool compiler_find(const anydev_plugin_host *host, char path[PATH_MAX]);

// Compiles OpenCL C into a module_header and a shared library (see module.h), in an empty buffer.
anydev_status compiler_build(const anydev_plugin_host *host, const anydev_plugin_source *source,
                             struct buffer *binary);
anydev_status cpu_build_identity(anydev_plugin_device *device, anydev_format format,
                                 anydev_plugin_report_binary report, void *context);

#endif
