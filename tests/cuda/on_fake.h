// Starting a test on the fake driver.
#pragma once

#include "driver/control.h"
#include "support.h"

extern struct fake_cuda_control *driver;

// What the last launch looked like. Its `params` are no longer valid.
extern struct fake_launch last_launch;

// `keys` are more lines for the plugin's section. The library has not started when this returns.
void use_fake_driver(const char *keys);
