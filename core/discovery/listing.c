#include "discovery/listing.h"

#include <stdlib.h>
#include <string.h>

#include "discovery/selector.h"
#include "support/error.h"
#include "support/os.h"
#include "support/sized.h"

enum { MAX_STRING = 1024, MAX_ARG_ALIGNMENT = 64 << 10 };

// Drivers that have no UUID to give fill the field with one byte, usually 0.
static bool is_real_uuid(const uint8_t uuid[16]) {
  return memcmp(uuid, uuid + 1, 15) != 0 || (uuid[0] != 0 && uuid[0] != 0xff);
}

static void fill_in_defaults(anydev_device_info *info, const anydev_plugin *table) {
  info->duplicate_of = -1;
  if ((unsigned)info->type > ANYDEV_DEVICE_CUSTOM) info->type = ANYDEV_DEVICE_CUSTOM;
  if (!info->max_alloc_bytes) info->max_alloc_bytes = info->memory_bytes;
  // The bound keeps the pool's rounding from overflowing.
  if (!info->max_alloc_bytes || info->max_alloc_bytes > SIZE_MAX / 4) {
    info->max_alloc_bytes = SIZE_MAX / 4;
  }
  if (!info->arg_alignment) info->arg_alignment = 1;
  if (!table->launch) info->formats = 0;
  info->has_uuid = info->has_uuid && is_real_uuid(info->uuid);
  if (!info->has_uuid) memset(info->uuid, 0, sizeof info->uuid);
}

// Moves the strings that `device` points to into the same allocation as the device.
static struct listed_device *copy_with_strings(struct listed_device *device) {
  const char **strings[] = {
      &device->key,         &device->info.id,           &device->info.name,
      &device->info.vendor, &device->info.pci_address,  &device->info.driver_version,
      &device->info.driver, &device->info.memory_model,
  };
  size_t total = 0;
  for (size_t i = 0; i < COUNT_OF(strings); i++) {
    if (!*strings[i]) *strings[i] = "";
    total += strnlen(*strings[i], MAX_STRING) + 1;
  }
  struct listed_device *copy = calloc(1, sizeof *copy + total);
  if (!copy) return NULL;
  char *next = copy->strings;
  for (size_t i = 0; i < COUNT_OF(strings); i++) {
    size_t length = strnlen(*strings[i], MAX_STRING);
    *strings[i] = memcpy(next, *strings[i], length);
    next += length + 1;
  }
  memcpy(copy, device, offsetof(struct listed_device, strings));
  return copy;
}

static anydev_status add_device(struct listing *listing, const char *key,
                                const anydev_device_info *reported) {
  if (listing->count == MAX_DEVICES) {
    return fail(ANYDEV_ERROR_BACKEND, "it reports more than the limit of %d devices", MAX_DEVICES);
  }
  if (!reported || reported->struct_size < offsetof(anydev_device_info, memory_bytes)) {
    return fail(ANYDEV_ERROR_BACKEND, "it reports a device whose struct_size is not set");
  }
  if (key && strnlen(key, MAX_STRING + 1) > MAX_STRING) {
    return fail(ANYDEV_ERROR_BACKEND, "it reports a key longer than %d bytes", MAX_STRING);
  }
  struct listed_device device = {.listing = listing, .key = key, .number = listing->count};
  anydev_device_info *info = &device.info;
  sized_read(info, sizeof *info, reported);
  fill_in_defaults(info, &listing->plugin->table);
  if (info->arg_alignment > MAX_ARG_ALIGNMENT || info->arg_alignment & (info->arg_alignment - 1)) {
    return fail(ANYDEV_ERROR_BACKEND,
                "it reports an arg_alignment that is not a power of two "
                "up to %d",
                MAX_ARG_ALIGNMENT);
  }
  char id[CONFIG_MAX_NAME + 16];
  snprintf(id, sizeof id, "%s:%d", listing->plugin->host.name, device.number);
  char pci_address[PCI_ADDRESS_SIZE] = "";
  if (info->pci_address) pci_address_normalize(slice_of(info->pci_address), true, pci_address);
  info->id = id;
  info->backend = listing->plugin->host.name;
  info->pci_address = pci_address;

  struct listed_device *copy = copy_with_strings(&device);
  if (!copy) return fail_no_memory();
  *(listing->last ? &listing->last->next : &listing->first) = copy;
  listing->last = copy;
  listing->count++;
  return ANYDEV_OK;
}

struct reception {
  struct listing *listing;
  anydev_status status; // kept here too, in case the plugin ignores what we return
};

static anydev_status receive_device(void *context, const char *key,
                                    const anydev_device_info *info) {
  struct reception *reception = context;
  if (reception->status == ANYDEV_OK) reception->status = add_device(reception->listing, key, info);
  return reception->status;
}

anydev_status listing_probe(struct listing *listing, struct plugin *plugin) {
  *listing = (struct listing){.plugin = plugin, .was_inline = true};
  TRY(plugin_require(plugin));
  struct reception reception = {listing, ANYDEV_OK};
  anydev_status status = plugin->table.enumerate(&plugin->host, NULL, receive_device, &reception);
  if (reception.status != ANYDEV_OK) {
    status = reception.status;
  } else if (status != ANYDEV_OK) {
    status = error_adopt_from_plugin(status, NULL);
  } else if (listing->count == 0) {
    status = fail(ANYDEV_ERROR_NO_DEVICE, "it found no device");
  }
  error_forget_from_plugin();
  if (status != ANYDEV_OK) listing_free(listing);
  return status;
}

void listing_free(struct listing *listing) {
  while (listing->first) {
    struct listed_device *device = listing->first;
    listing->first = device->next;
    free(device);
  }
  listing->last = NULL;
  listing->count = 0;
}
