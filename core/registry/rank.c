// Giving each process of a job its device.
#include "base/os/environment.h"
#include "base/os/process.h"
#include "core/common/error.h"
#include "core/common/log.h"
#include "core/registry/duplicates.h"
#include "core/registry/startup.h"

struct rank {
  int number;
  const char *origin; // for the log
};

// A launcher passes on the variables of the one that started it, so the usual inner ones are first.
static const char *const rank_variables[] = {
    "LOCAL_RANK",                 // torchrun
    "OMPI_COMM_WORLD_LOCAL_RANK", // Open MPI
    "MV2_COMM_WORLD_LOCAL_RANK",  // MVAPICH2
    "MPI_LOCALRANKID",            // MPICH's Hydra
    "PALS_LOCAL_RANKID",          // Cray PALS
};

// Whether the process that Slurm started, which is this one or a script above it, already had it.
static bool came_from_outside_slurm(const char *variable) {
  const char *text = os_getenv("SLURM_TASK_PID");
  int task;
  if (!text || !slice_to_int(slice_of(text), &task) || !os_getenv("SLURM_LOCALID")) return false;
  return (unsigned)task == os_process_id() ||
         os_process_started_with((unsigned)task, variable, os_getenv(variable));
}

// NULL if no launcher started the process.
static const char *find_rank_variable(void) {
  for (size_t i = 0; i < COUNT_OF(rank_variables); i++) {
    const char *variable = rank_variables[i];
    if (os_getenv(variable) && !came_from_outside_slurm(variable)) return variable;
  }
  // A batch script has it too, as 0.
  return os_getenv("SLURM_LOCALID") ? "SLURM_LOCALID" : NULL;
}

static anydev_status read_rank(struct rank *rank) {
  const char *variable = find_rank_variable();
  *rank = (struct rank){0, variable ? variable : "no launcher"};
  if (!variable) return ANYDEV_OK;
  struct slice value = slice_of(os_getenv(variable));
  if (slice_to_int(value, &rank->number) && rank->number >= 0) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_CONFIG, "%s: a local rank is a number from 0, not \"%.*s\"", variable,
              SLICE_ARGS(value));
}

// One route to each piece of hardware that matches and has the best match's type. There is at
// least one.
static anydev_status list_candidates(const char *selector, anydev_device *devices[MAX_DEVICES],
                                     int *count) {
  anydev_device *best;
  int match_count;
  TRY(anydev_device_find(selector, &best));
  TRY(anydev_device_select(selector, 0, devices, MAX_DEVICES, &match_count));
  // Types come first, since two routes to one card may disagree about its type.
  int kept = 0;
  for (int i = 0; i < match_count; i++) {
    if (devices[i]->info.type == best->info.type) devices[kept++] = devices[i];
  }
  *count = keep_distinct(devices, kept);
  return ANYDEV_OK;
}

anydev_status anydev_device_for_rank(const char *selector, int local_rank, anydev_device **device) {
  if (!device) return fail_null("device");
  *device = NULL;
  TRY(registry_require());
  if (!selector) return fail_null("selector");
  struct rank rank = {local_rank, "the caller"};
  if (local_rank == ANYDEV_RANK_FROM_LAUNCHER) TRY(read_rank(&rank));
  if (rank.number < 0) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: the local rank %d is negative", __func__,
                local_rank);
  }
  anydev_device *candidates[MAX_DEVICES];
  int count;
  TRY(list_candidates(selector, candidates, &count));
  *device = candidates[rank.number % count];
  log_message(ANYDEV_LOG_INFO, "local rank %d (from %s) gets %s, one of %d for \"%s\"", rank.number,
              rank.origin, (*device)->info.id, count, selector);
  return ANYDEV_OK;
}
