#include "on_fake.h"

#include <dlfcn.h>

struct fake_cuda_control *driver;
struct fake_launch last_launch;

static void note_launch(const struct fake_launch *launch) {
  last_launch = *launch;
}

void use_fake_driver(const char *keys) {
  use_config(format("[plugin cuda]\nenabled = yes\nloader = %s\n%s\n", FAKE_DRIVER, keys));
  load_raw_driver(FAKE_DRIVER);
  driver = dlsym(dlopen(FAKE_DRIVER, RTLD_NOW), "fake_cuda_control");
  ck_assert(driver);
  driver->on_launch = note_launch;
}
