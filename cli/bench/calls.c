// The works that only look something up.
#include <stdlib.h>

#include "cli/bench/loops.h"
#include "cli/bench/session.h"
#include "cli/bench/works.h"

static void race_alone(void (*run)(void *, size_t), void *context) {
  session_race(&(struct race){.contenders = {{"anydev", run, .context = context}}});
}

static void check_device(const anydev_device *found) {
  if (found != session.device) give_up("wrong result from anydev: it gave another device");
}

void measure_get_device(void) {
  must(anydev_set_device(session.device));
  race_alone(get_device, NULL);
  check_device(anydev_get_device());
}

void measure_set_device(void) {
  must(anydev_set_device(anydev_default_device()));
  race_alone(set_device, session.device);
  check_device(anydev_get_device());
}

void measure_index(void) {
  race_alone(index_and_back, session.device);
  anydev_device *found;
  must(anydev_device_from_index(anydev_device_to_index(session.device), &found));
  check_device(found);
}

void measure_pointer_query(void) {
  struct queries *queries = must_malloc(sizeof *queries);
  queries->asked = 0;
  for (size_t i = 0; i < QUERIED_COUNT; i++) {
    queries->bases[i] = session.sides[0]->calls->alloc(session.sides[0], QUERIED_SIZE);
  }
  race_alone(query_pointers, queries);
  for (size_t i = 0; i < QUERIED_COUNT; i++) {
    check_and_free(queries->bases[i], QUERIED_SIZE);
  }
  free(queries);
}
