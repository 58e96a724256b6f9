#include "integrations/ggml/device.h"

bool device_check(const struct device *device, const char *action, anydev_status status) {
  if (status == ANYDEV_OK) return true;
  GGML_LOG_ERROR("%s: cannot %s: %s\n", device->name, action, anydev_last_error());
  return false;
}

void device_insist(struct device *device, const char *action, anydev_status status) {
  if (status == ANYDEV_OK || atomic_exchange(&device->has_failed, true)) return;
  device_check(device, action, status);
}
