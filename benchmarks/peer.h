// What the programs that race anydev against a peer share. tools/compare builds and runs them.
#pragma once

#include <anydev/anydev.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/bench/race.h"

static inline void require_that(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\nanydev's last error: %s\n", what, anydev_last_error());
  exit(EXIT_FAILURE);
}

#define REQUIRE(condition) require_that(!!(condition), #condition)
#define MUST(call) require_that((call) == 0, #call) // every library here has 0 for success

// Runs the race, and prints it as a line of JSON. No name in it needs escaping.
static inline void race_and_print(struct race *race) {
  race_run(race);
  printf(
      "{\"work\": \"%s\", \"device\": \"%s\", \"amount\": %.0f, \"unit\": \"%s\", \"contenders\": "
      "[",
      race->work, race->device, race->amount, race->unit ? race->unit : "");
  for (const struct contender *each = race->contenders; each->name; each++) {
    printf("%s{\"name\": \"%s\", \"median_ns\": %.2f, \"low_ns\": %.2f, \"high_ns\": %.2f}",
           each == race->contenders ? "" : ", ", each->name, each->median_ns, each->low_ns,
           each->high_ns);
  }
  puts("]}");
  fflush(stdout);
}
