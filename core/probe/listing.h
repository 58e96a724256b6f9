// A device that a probe reported, whether or not the settings hide it.
#pragma once

#include "core/config/hardware_id.h"
#include "core/probe/probe.h"

struct listed_device {
  struct listed_device *next;
  const struct probe *probe; // shared by the devices of one driver; it holds their strings
  anydev_device_info info;   // with every default filled in
  const char *key;
  bool is_driverless, imports_host_memory;
  int number; // the one in its id
  char id[CONFIG_MAX_NAME + 16];
  char pci_address[PCI_ADDRESS_SIZE];
};

// For the caller to free, or NULL.
struct listed_device *listed_device_create(const struct probe *probe, const struct record *record,
                                           int number);
