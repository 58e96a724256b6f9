// The graphics cards and accelerators on the PCI bus, which are there with or without a driver.
#pragma once

#include <anydev/anydev.h>

// Gives a finding for each, which says whether a listed device leads to it.
void diagnose_hardware(anydev_finding_callback callback);
