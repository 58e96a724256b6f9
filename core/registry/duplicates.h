// Recognising several routes to one piece of hardware.
#pragma once

#include "anydev/anydev.h"

// Sets duplicate_of in every listed device.
void mark_duplicates(anydev_device *const *devices, int count);

// Keeps one route to each piece of hardware, the preferred one or else the first. Returns the
// count.
int keep_distinct(anydev_device **devices, int count);
