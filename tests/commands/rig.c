#include "commands/rig.h"

anydev_device *device;
anydev_queue *queue;

void start(void) {
  const char *backend = getenv("BACKEND");
  const char *keys = getenv("KEYS");
  use_config(format("[plugin %s]\nenabled = yes\n%s\n", backend, keys ? keys : ""));
  device = device_named(format("%s:0", backend));
  queue = create_queue(device);
}
