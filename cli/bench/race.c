#include "cli/bench/race.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/os/clock.h"
#include "base/os/thread.h"

enum {
  SAMPLE_NS = 2000000,
  QUICK_SAMPLE_NS = 100000,
  PARKING_NS = 10000000,
  RACE_NS = 300000000, // for each contender, unless the fewest samples take longer
  FEWEST_SAMPLES = 7,
  MOST_SAMPLES = 101,
};

void let_workers_park(void *unused) {
  (void)unused;
  os_sleep_ns(PARKING_NS);
}

static double time_of(const struct contender *contender, size_t repeats) {
  if (contender->prepare) contender->prepare(contender->context);
  uint64_t start = os_now_ns();
  contender->run(contender->context, repeats);
  return (double)(os_now_ns() - start);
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
  uint64_t end = os_now_ns() + (uint64_t)count * RACE_NS;
  size_t most = race->is_quick ? 1 : MOST_SAMPLES;
  size_t fewest = race->is_thorough ? MOST_SAMPLES : FEWEST_SAMPLES;
  for (; taken < most && (taken < fewest || os_now_ns() < end); taken++) {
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

// The rendezvous orders all use of the other fields.
static struct {
  bool has_started;
  os_rendezvous rendezvous;
  void (*run)(void *context, size_t repeats);
  void *context;
  size_t repeats;
} partner;

static void *serve_as_partner(void *unused) {
  for (;;) {
    os_rendezvous_wait(&partner.rendezvous);
    partner.run(partner.context, partner.repeats);
    os_rendezvous_wait(&partner.rendezvous);
  }
  return unused;
}

static void start_partner(void) {
  os_thread thread;
  if (!os_rendezvous_init(&partner.rendezvous, 2) ||
      os_thread_start(&thread, 0, serve_as_partner, NULL) != 0) {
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
  os_rendezvous_wait(&partner.rendezvous);
  here(context, repeats);
  os_rendezvous_wait(&partner.rendezvous);
}
