#include "core/config/hardware_id.h"

#include <stdio.h>
#include <string.h>

static bool parse_hex(struct slice text, size_t most_digits, unsigned *value) {
  *value = 0;
  for (size_t i = 0; i < text.length; i++) {
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    const char *digit = memchr(digits, text.start[i], sizeof digits - 1);
    if (!digit) return false;
    *value = *value << 4 | (unsigned)(digit - digits) % 16;
  }
  return text.length > 0 && text.length <= most_digits;
}

bool pci_address_normalize(struct slice text, bool needs_domain, char address[PCI_ADDRESS_SIZE]) {
  struct slice place = slice_split(&text, '.');
  struct slice first = slice_split(&place, ':');
  if (!text.start || !place.start) return false;
  bool has_domain = slice_has(place, ':');
  struct slice bus_text = has_domain ? slice_split(&place, ':') : first;
  unsigned domain = 0;
  unsigned bus;
  unsigned slot;
  unsigned function;
  if (has_domain ? !parse_hex(first, 8, &domain) : needs_domain) return false;
  if (!parse_hex(bus_text, 2, &bus) || !parse_hex(place, 2, &slot)) return false;
  if (!parse_hex(text, 1, &function)) return false;
  snprintf(address, PCI_ADDRESS_SIZE, "%04x:%02x:%02x.%x", domain, bus & 0xff, slot & 0xff,
           function & 0xf);
  return true;
}

bool uuid_parse(struct slice text, uint8_t uuid[16]) {
  if (!slice_skip(&text, "GPU-")) slice_skip(&text, "MIG-"); // as nvidia-smi prints them
  for (int i = 0; i < 16; i++) {
    slice_skip(&text, "-");
    unsigned byte;
    if (text.length < 2 || !parse_hex((struct slice){text.start, 2}, 2, &byte)) return false;
    uuid[i] = (uint8_t)byte;
    text = (struct slice){text.start + 2, text.length - 2};
  }
  return text.length == 0;
}
