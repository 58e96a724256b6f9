// The hardware on the PCI bus, which is there with or without a driver.
#pragma once

struct pci_card {
  const char *address;       // such as "0000:01:00.0"
  const char *kernel_driver; // or NULL
  unsigned base_class, vendor, device;
};

// In order of address.
void os_visit_pci_cards(void (*visit)(const struct pci_card *card, void *context), void *context);
