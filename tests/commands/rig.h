// The first device of the backend that the variable BACKEND names, with the settings in KEYS.
#pragma once

#include "support/harness.h"

extern anydev_device *device;
extern anydev_queue *queue;

void start(void);
