// Device selectors, such as "opencl:gpu;!*:0". docs/configuration.md has the grammar.
#ifndef ANYDEV_CORE_DISCOVERY_SELECTOR_H
#define ANYDEV_CORE_DISCOVERY_SELECTOR_H

#include "anydev/anydev.h"
#include "base/text.h"

struct config;

enum {
  SELECTOR_MAX_LENGTH = 4096,
  SELECTOR_ANY = -1,
  SELECTOR_NO_NUMBER = -2,
  PCI_ADDRESS_SIZE = 20
};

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

// Parse a selector, and a list of backends. Names come from `config`, which must outlive the
// result, and `origin` starts any error message. Free the result even if parsing fails.
anydev_status selector_parse(const char *text, const struct config *config, const char *origin,
                             struct selector *selector);
anydev_status selector_parse_backends(const char *text, const struct config *config,
                                      const char *origin, struct selector *selector);

// For ONEAPI_DEVICE_SELECTOR. No value that DPC++ takes is an error.
anydev_status selector_parse_oneapi(const char *text, const struct config *config,
                                    const char *origin, struct selector *selector);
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

// Whether "*" stands for this backend in DPC++.
bool selector_is_oneapi_backend(const char *name);

// Whether a backend of this name could not be told from a device in a selector.
bool selector_reserves(struct slice name);

// Rewrites a PCI address as "0000:01:00.0". A missing domain is 0 unless `needs_domain`.
bool pci_address_normalize(struct slice text, bool needs_domain, char address[PCI_ADDRESS_SIZE]);

#endif
