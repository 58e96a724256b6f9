// PCI addresses and UUIDs, as people and tools write them.
#pragma once

#include "base/text.h"

enum { PCI_ADDRESS_SIZE = 20 };

// Rewrites a PCI address as "0000:01:00.0". A missing domain is 0 unless `needs_domain`.
bool pci_address_normalize(struct slice text, bool needs_domain, char address[PCI_ADDRESS_SIZE]);

bool uuid_parse(struct slice text, uint8_t uuid[16]);
