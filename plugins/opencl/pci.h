// Completing a PCI address that a driver gives without its domain.
#pragma once

#include "plugins/opencl/api.h"

// Sets the domain from the devices in `folder`, or to 0 if none fits. Returns false if several do,
// since a guess could make two cards pass for one.
bool pci_find_domain(const char *folder, unsigned vendor, cl_device_pci_bus_info_khr *pci);
