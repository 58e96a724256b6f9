// Finding and setting the current device.
#include "cli/bench/small_calls.h"
#include "cli/bench/tested_device.h"

static void race_alone(void (*run)(void *, size_t), void *context) {
  record_race(&(struct race){.contenders = {{"anydev", run, .context = context}}});
}

static void check_device(const anydev_device *found) {
  if (found != tested.device) give_up("wrong result from anydev: it gave another device");
}

static void measure_get_device(void) {
  must(anydev_set_device(tested.device));
  race_alone(get_device, NULL);
  check_device(anydev_get_device());
}

static void measure_set_device(void) {
  must(anydev_set_device(anydev_default_device()));
  race_alone(set_device, tested.device);
  check_device(anydev_get_device());
}

static void measure_index(void) {
  race_alone(index_and_back, tested.device);
  anydev_device *found;
  must(anydev_device_from_index(anydev_device_to_index(tested.device), &found));
  check_device(found);
}

const struct work device_works[] = {
    {"device-get", "get the current device", measure_get_device},
    {"device-set", "set the current device", measure_set_device},
    {"device-index", "a device from its index, and back", measure_index},
    {0},
};
