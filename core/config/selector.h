// A parsed device selector: which devices it matches, and the words that have a meaning in one.
#pragma once

#include "anydev/anydev.h"
#include "core/config/hardware_id.h"

enum { SELECTOR_ANY = -1, SELECTOR_NO_NUMBER = -2 };

// A device matches a term if it meets every condition that is set.
struct selector_term {
  bool discards;
  bool has_uuid;
  const char *backend; // NULL for any
  int type;            // or SELECTOR_ANY
  int number;          // the one in the device's id, or SELECTOR_ANY
  uint8_t uuid[16];
  char pci_address[PCI_ADDRESS_SIZE]; // "" for any
};

// A zeroed selector matches every device.
struct selector {
  size_t count;
  struct selector_term *terms;
  bool is_oneapi; // it was written for DPC++, and has its numbers
};

void selector_free(struct selector *selector);

// `number` is the device's in the selector's own numbering, or SELECTOR_NO_NUMBER.
bool selector_matches(const struct selector *selector, const anydev_device_info *info, int number);

// Whether the device takes a number in that numbering.
bool selector_numbers_device(const struct selector *selector, const anydev_device_info *info);

// Whether no device of this backend could match, whatever it turned out to be.
bool selector_excludes_backend(const struct selector *selector, const char *backend);

// Whether a term has this number, or a higher one, for this backend.
bool selector_counts_to(const struct selector *selector, const char *backend, int number);

// Turns another spelling of a backend, such as "ext_oneapi_cuda", into its name.
struct slice selector_canonical_backend(struct slice name);

// These return NULL or SELECTOR_ANY for an unknown word, and add to its suggestions.
const char *selector_find_oneapi_backend(struct suggestion *word);
int selector_find_type(struct suggestion *word);

// Whether a backend of this name could not be told from a device in a selector.
bool selector_reserves(struct slice name);
