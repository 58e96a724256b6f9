// The process that has an isolated device's plugin and driver, and serves the application's
// requests.
#pragma once

#include "core/common/error.h"
#include "core/isolation/protocol.h"
#include "core/plugin/plugin.h"

// Constant once the device is open.
struct worker_setup {
  int socket, segments_file;
  struct greeting greeting;
  struct shared_area *area;
  struct plugin plugin;
  const anydev_plugin *table;
  anydev_plugin_device *device;
};

extern struct worker_setup worker;

struct job {
  char *operands, *end; // those that are yet to be taken
  uint16_t queue;
  struct buffer *results;
};

// What serves an operation fails as the core does, with the last error.
typedef anydev_status operation_server(struct job *job);

// Tells the application why, in words that follow "its worker", and ends the process.
_Noreturn void worker_give_up(const char *format, ...) PRINTF_LIKE(1, 2);

// Every result of a slot passes through this. The loss of the device ends the process.
anydev_status slot_result(anydev_status status);

// The same for a slot that the plugin may lack, which then declines.
#define OPTIONAL_SLOT(slot, ...)                                     \
  (worker.table->slot ? slot_result(worker.table->slot(__VA_ARGS__)) \
                      : fail(ANYDEV_ERROR_UNSUPPORTED, "the plugin has no " #slot))
