#include "core/device/current.h"

#include "base/os/thread.h"
#include "core/common/error.h"

static anydev_status refuse_early_call(anydev_device **device) {
  (void)device;
  return fail(ANYDEV_ERROR_CONFIG,
              "libanydev.so is not initialised yet; link the caller against it");
}

anydev_status (*find_default_device)(anydev_device **device) = refuse_early_call;
static OS_THREAD_LOCAL anydev_device *current_device;

anydev_device *anydev_default_device(void) {
  anydev_device *device;
  return find_default_device(&device) == ANYDEV_OK ? device : NULL;
}

anydev_status fail_null_handle(const char *function, const char *what) {
  // The handle is most likely NULL because there was no device to get it from.
  TRY(find_default_device(&(anydev_device *){NULL}));
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: %s is NULL", function, what);
}

static SLOW_PATH anydev_device *start_on_default_device(void) {
  current_device = anydev_default_device();
  return current_device;
}

anydev_device *anydev_get_device(void) {
  return LIKELY(current_device) ? current_device : start_on_default_device();
}

anydev_status anydev_set_device(anydev_device *device) {
  REQUIRE_HANDLE(device);
  current_device = device;
  return ANYDEV_OK;
}
