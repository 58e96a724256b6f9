#include "cli/bench/measure.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
  SAMPLE_NS = 2000000,
  QUICK_SAMPLE_NS = 100000,
  PARKING_NS = 10000000,
  RACE_NS = 300000000, // for each contender, unless the fewest samples take longer
  FEWEST_SAMPLES = 7,
  MOST_SAMPLES = 101,
};

double clock_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

void let_workers_park(void *unused) {
  (void)unused;
  nanosleep(&(struct timespec){.tv_nsec = PARKING_NS}, NULL);
}

static double time_of(const struct contender *contender, size_t repeats) {
  if (contender->prepare) contender->prepare(contender->context);
  double start = clock_ns();
  contender->run(contender->context, repeats);
  return clock_ns() - start;
}

// The first run is left out, since it may build a kernel or touch new pages.
static size_t repeats_for(const struct contender *contender, double sample_ns) {
  time_of(contender, 1);
  size_t repeats = 1;
  // Twice in a row, since one slow run may be the machine's doing.
  for (int long_runs = 0; long_runs < 2;) {
    long_runs = time_of(contender, repeats) < sample_ns ? 0 : long_runs + 1;
    if (!long_runs) repeats *= 2;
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
    repeats[count] =
        repeats_for(&race->contenders[count], race->is_quick ? QUICK_SAMPLE_NS : SAMPLE_NS);
  }
  size_t taken = 0;
  double end = clock_ns() + (double)count * RACE_NS;
  size_t most = race->is_quick ? 1 : MOST_SAMPLES;
  for (; taken < most && (taken < FEWEST_SAMPLES || clock_ns() < end); taken++) {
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

// ---- A second thread

// The barrier orders all use of the other fields.
static struct {
  bool has_started;
  pthread_barrier_t barrier;
  void (*run)(void *context, size_t repeats);
  void *context;
  size_t repeats;
} partner;

static void *serve_as_partner(void *unused) {
  for (;;) {
    pthread_barrier_wait(&partner.barrier);
    partner.run(partner.context, partner.repeats);
    pthread_barrier_wait(&partner.barrier);
  }
  return unused;
}

static void start_partner(void) {
  pthread_t thread;
  if (pthread_barrier_init(&partner.barrier, NULL, 2) ||
      pthread_create(&thread, NULL, serve_as_partner, NULL) || pthread_detach(thread)) {
    fputs("cannot start a second thread\n", stderr);
    exit(EXIT_FAILURE);
  }
  partner.has_started = true;
}

void run_on_two_threads(void (*here)(void *context, size_t repeats),
                        void (*there)(void *context, size_t repeats), void *context,
                        size_t repeats) {
  if (!partner.has_started) start_partner();
  partner.run = there;
  partner.context = context;
  partner.repeats = repeats;
  pthread_barrier_wait(&partner.barrier);
  here(context, repeats);
  pthread_barrier_wait(&partner.barrier);
}
