// A work is one thing that `anydev bench` measures, and a row is its result on one device.
#pragma once

#include <stdint.h>

#include "cli/bench/race.h"

struct work {
  const char *name; // what comes before the hyphen is its group
  const char *title;
  void (*measure)(void); // fills in the tested device's row
};

enum outcome { MEASURED, SKIPPED, FAILED };
enum { MAX_REASON = 2048 };

struct timing {
  char name[64];
  double median_ns, low_ns, high_ns;
};

struct row {
  enum outcome outcome;
  bool is_last; // the process has given up, and the next work needs a new one
  char reason[MAX_REASON];

  double amount;
  const char *unit; // a literal, which is at the same place on both sides of a fork
  size_t timing_count;
  struct timing timings[MAX_CONTENDERS];

  uint64_t reserved_bytes; // the most that the pool held for the work, or 0 if that is not watched
  uint64_t live_bytes;     // the most that was asked for at once, likewise
};
