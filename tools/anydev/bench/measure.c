#include "bench/measure.h"

#include <stdlib.h>
#include <time.h>

enum {
  SAMPLE_NS = 2000000,
  RACE_NS = 300000000, // for each contender, unless the fewest samples take longer
  FEWEST_SAMPLES = 7,
  MOST_SAMPLES = 101,
};

double clock_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_of(const struct contender *contender, size_t repeats) {
  double start = clock_ns();
  contender->run(contender->context, repeats);
  return clock_ns() - start;
}

// The first run is left out, since it may build a kernel or touch new pages.
static size_t repeats_for(const struct contender *contender) {
  contender->run(contender->context, 1);
  size_t repeats = 1;
  while (time_of(contender, repeats) < SAMPLE_NS || time_of(contender, repeats) < SAMPLE_NS) {
    repeats *= 2;
  }
  return repeats;
}

static int compare_times(const void *left, const void *right) {
  double difference = *(const double *)left - *(const double *)right;
  return (difference > 0) - (difference < 0);
}

void race_run(struct race *race) {
  size_t repeats[MAX_CONTENDERS];
  double samples[MAX_CONTENDERS][MOST_SAMPLES];
  size_t count = 0;
  for (; race->contenders[count].name; count++) {
    repeats[count] = repeats_for(&race->contenders[count]);
  }
  size_t taken = 0;
  double end = clock_ns() + (double)count * RACE_NS;
  for (; taken < FEWEST_SAMPLES || (taken < MOST_SAMPLES && clock_ns() < end); taken++) {
    for (size_t turn = 0; turn < count; turn++) {
      size_t i = (turn + taken) % count;
      samples[i][taken] = time_of(&race->contenders[i], repeats[i]) / (double)repeats[i];
    }
  }
  for (size_t i = 0; i < count; i++) {
    qsort(samples[i], taken, sizeof(double), compare_times);
    race->contenders[i].low_ns = samples[i][taken / 4];
    race->contenders[i].median_ns = samples[i][taken / 2];
    race->contenders[i].high_ns = samples[i][taken * 3 / 4];
  }
}
