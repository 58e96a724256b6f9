// Calls of the application's functions. Unlike a kernel, one may block, so it does not count
// against the number of threads.
#include "plugins/cpu/cpu.h"

struct call {
  struct command command;
  void (*function)(void *context);
  void *context;
};

static bool run(anydev_plugin_queue *queue, struct command *command) {
  const struct call *call = (const struct call *)command;
  workers_step_aside(queue_workers(queue));
  call->function(call->context);
  workers_step_back_in(queue_workers(queue));
  return true;
}

anydev_status cpu_call(anydev_plugin_device *device, anydev_plugin_queue *queue,
                       void (*function)(void *context), void *context) {
  (void)device;
  struct call *call = queue_reserve(queue, sizeof *call);
  if (!call) return fail_no_memory();
  *call = (struct call){{run}, function, context};
  queue_submit(queue);
  return ANYDEV_OK;
}
