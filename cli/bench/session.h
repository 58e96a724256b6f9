// The process that measures one device: what its works share, and how they report.
#ifndef ANYDEV_CLI_BENCH_SESSION_H
#define ANYDEV_CLI_BENCH_SESSION_H

#include "cli/bench/must.h"
#include "cli/bench/row.h"
#include "cli/bench/side.h"
#include "cli/command.h"

// What the command and its processes agree on before the fork.
struct plan {
  const struct request *request;
  const char *cache_folder;
  const char *device_id;
};

extern struct session {
  bool is_quick;
  anydev_device *device;
  const anydev_device_info *info;
  anydev_queue *queue;

  // anydev's, then the device's raw driver if it has one, then those of --beside.
  struct side *sides[MAX_CONTENDERS];
  size_t side_count;
  struct side *driver; // its own among them, or NULL

  // Another listed route to the same hardware, once a work has needed it.
  struct side *twin, *twin_driver;

  struct row row;
  int channel;
} session;

anydev_status plan_start_library(const struct plan *plan);

// For worker_start, with a plan. Answers each work's index with a row.
void session_serve(int channel, const void *context);

// NULL if the device has no driver that this command can call.
struct side *raw_side_of(anydev_device *device);

// Runs the race, whose first contender is anydev, and puts the times in the row.
void session_race(struct race *race);

// The bytes for each large array: 1 GiB, or less on a CPU or a small device.
size_t session_array_size(void);

// Marks the row as skipped unless the condition holds, which it returns.
bool needs(bool condition, const char *reason);
bool needs_opencl_c(void);

// Sends the row as failed, and ends the process.
__attribute__((format(printf, 1, 2))) _Noreturn void give_up(const char *format, ...);

void *must_malloc(size_t size);

// Frees an allocation of the device, once a query of its last byte has given its base and size.
void check_and_free(char *base, size_t size);

#endif
