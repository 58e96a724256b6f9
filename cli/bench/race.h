// Timing several ways to do one piece of work, side by side. They take turns, so that a machine's
// changing moods fall on all alike. The programs in benchmarks/ use it too.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_CONTENDERS = 6 };

struct contender {
  const char *name;
  void (*run)(void *context, size_t repeats); // returns once the work has finished
  void *context;
  void (*prepare)(void *context); // may be NULL; runs before each sample, and is not timed

  // For one repeat. Half of the samples lie between `low_ns` and `high_ns`.
  double median_ns, low_ns, high_ns;
};

// The first contender is anydev, and the list ends at one with no name.
struct race {
  const char *work;
  const char *device;
  double amount;    // that one repeat handles, or 0 if only its time counts
  const char *unit; // of the amount: "bytes", "values" or "flop"
  struct contender contenders[MAX_CONTENDERS + 1];
  bool is_quick;    // one short sample, to see that the work runs
  bool is_thorough; // the most samples, however long they take
};

void race_run(struct race *race);

// A `prepare` for contenders that each have threads on the same cores: those of the one before may
// still be spinning.
void let_workers_park(void *unused);

// Runs `here` on this thread and `there` on a second one, which is kept for the next call.
void run_on_two_threads(void (*here)(void *context, size_t repeats),
                        void (*there)(void *context, size_t repeats), void *context,
                        size_t repeats);

#ifdef __cplusplus
}
#endif
