// Runs a scenario once for each request that it makes, in a child in which that request fails.
//
// Each call must succeed, or fail with a message of its own that names the cause. After the first
// failure the scenario's objects are destroyed, with the fault still in force. Then the fault is
// lifted and the scenario must pass, and the process must hold no more than one that saw no fault.
#pragma once

#include <anydev/image.h>

#include "injector.h"
#include "support/harness.h"

// What a scenario has made, for the sweep to destroy. It may destroy any itself, and leave NULL.
struct props {
  void *memory[8];
  anydev_queue *queues[3];
  anydev_event *events[3];
  anydev_program *programs[3];
  anydev_image *image;
  anydev_graph *graph;
  anydev_bundle *bundle;
};

struct scenario {
  void (*play)(struct props *props);
  bool includes_startup; // otherwise the library starts before any request is counted
};

// Returns the number of requests that it failed.
long sweep(struct scenario scenario, struct fault fault);

// Make a call to the library, or to a function made of steps, and return if that fails.
#define STEP(call) TAKE((step_begin(), step_end((call), #call, __LINE__)))
#define TAKE(steps)              \
  do {                           \
    steps;                       \
    if (step_has_failed) return; \
  } while (0)

// For what must be true whenever the steps before it have succeeded.
#define EXPECT(condition) ((condition) ? (void)0 : sweep_fail(#condition, __LINE__))

extern bool step_has_failed;
void step_begin(void);
void step_end(anydev_status status, const char *call, int line);
_Noreturn void sweep_fail(const char *what, int line);
