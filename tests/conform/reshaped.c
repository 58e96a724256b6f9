// The fake plugin with every group of slots, posing as an older, newer or careless one. Its table
// and its device's info end at a page that cannot be read. Keys, all numbers:
//   table_bytes, info_bytes  the sizes that they state; what is beyond today's structs is junk
//   major, minor
//   empty_from, empty_to     the slots between these offsets are NULL
//   keep                     except for the one at this offset
//   no_table
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "wrapped.h"

static size_t number(const anydev_plugin_host *host, const char *key, size_t fallback) {
  const char *value = host->config(host, key);
  return value ? strtoul(value, NULL, 10) : fallback;
}

// Copies a struct that starts with its size, as if it had `size` bytes.
static void *resized(const void *original, size_t original_size, size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0) abort();
  size_t room = size ? (size + sizeof size - 1) / sizeof size * sizeof size : sizeof size;
  char *copy = memset(pages + page - room, 0xa5, room);
  memcpy(copy, original, size < original_size ? size : original_size);
  return memcpy(copy, &size, sizeof size);
}

static anydev_status enumerate(const anydev_plugin_host *host, const char *driver,
                               anydev_plugin_report_device report, void *context) {
  (void)driver;
  anydev_device_info info = {.name = "Reshaped",
                             .type = ANYDEV_DEVICE_GPU,
                             .memory_bytes = 1 << 28,
                             .formats = ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_HOST),
                             .memory_model = "last"};
  return report(context, "fake",
                resized(&info, sizeof info, number(host, "info_bytes", sizeof info)));
}

static anydev_status native_device(anydev_plugin_device *device, anydev_native_device *native) {
  (void)device;
  native->api = "reshaped";
  return ANYDEV_OK;
}

static void add_native_slots(anydev_plugin *table) {
  void (*never_called)(void) = abort;
  for (size_t at = offsetof(anydev_plugin, native_memory);
       at <= offsetof(anydev_plugin, import_queue); at += sizeof never_called) {
    memcpy((char *)table + at, &never_called, sizeof never_called);
  }
  table->native_device = native_device;
}

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  if (number(host, "no_table", 0)) return NULL;
  anydev_plugin table = wrapped_table(host);
  table.abi_major = (uint32_t)number(host, "major", ANYDEV_PLUGIN_ABI_MAJOR);
  table.abi_minor = (uint32_t)number(host, "minor", ANYDEV_PLUGIN_ABI_MINOR);
  table.enumerate = enumerate;
  table.list_drivers = NULL;
  add_native_slots(&table);
  for (size_t at = number(host, "empty_from", 0); at < number(host, "empty_to", 0);
       at += sizeof(void *)) {
    if (at != number(host, "keep", 0)) memset((char *)&table + at, 0, sizeof(void *));
  }
  return resized(&table, sizeof table, number(host, "table_bytes", sizeof table));
}
