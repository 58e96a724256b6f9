#include "plugins/common/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const anydev_plugin_host *core;

const struct driver_error *driver_error_find(const struct driver_error *errors, int code) {
  while (errors->name && errors->code != code) {
    errors++;
  }
  return errors;
}

anydev_status fail_format(anydev_format format, uint32_t formats) {
  static const char *const names[] = {"OpenCL C", "SPIR-V",         "CUDA C",
                                      "binaries", "host functions", "bundles"};
  char taken[80] = "";
  for (unsigned i = 0; i < COUNT_OF(names); i++) {
    if (!(formats & ANYDEV_FORMAT_BIT(i))) continue;
    size_t used = strlen(taken);
    snprintf(taken + used, sizeof taken - used, "%s%s", used ? ", " : "", names[i]);
  }
  return fail(ANYDEV_ERROR_UNSUPPORTED, "this device does not take %s; it takes %s",
              (size_t)format < COUNT_OF(names) ? names[format] : "that format",
              taken[0] ? taken : "no programs");
}

const char *config_file_name(const anydev_plugin_host *host, const char *key,
                             const char *fallback) {
  const char *name = host->config(host, key);
  if (!name) return fallback;
  return strchr(name, '/') ? host->config_path(host, key) : name;
}

anydev_status config_read_bool(const anydev_plugin_host *host, const char *key, bool *value) {
  const char *text = host->config(host, key);
  if (!text || slice_to_bool(slice_of(text), value)) return ANYDEV_OK;
  return host->bad_config(host, key, "yes or no");
}

const char *const *variables_with_intel_keys(const char *const *usual) {
  static const char *const all[] = {"*", NULL};
  return getenv("NEOReadDebugKeys") ? all : usual;
}

// The core drops what it does not take for an address or a UUID.
bool is_listed_device(const anydev_device_info *found, const anydev_device_info *listed) {
  const char *address = found->pci_address ? found->pci_address : "";
  return strcmp(found->name, listed->name) == 0 &&
         strcmp(found->driver_version, listed->driver_version) == 0 &&
         (!listed->pci_address || !listed->pci_address[0] ||
          strcmp(address, listed->pci_address) == 0) &&
         (!listed->has_uuid || memcmp(found->uuid, listed->uuid, sizeof found->uuid) == 0);
}

anydev_status native_memory_by_address(anydev_plugin_device *device, const anydev_plugin_span *span,
                                       void **handle, size_t *offset) {
  (void)device;
  *handle = (char *)span->address - span->offset;
  *offset = span->offset;
  return ANYDEV_OK;
}

void import_release_nothing(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  (void)device;
  (void)memory;
}

anydev_status check_import(const anydev_plugin_memory *memory, bool is_device_memory,
                           const void *base, size_t size) {
  if (is_device_memory && memory->kind != ANYDEV_MEMORY_DEVICE) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%p is device memory", memory->address);
  }
  size_t room = size - (size_t)((uintptr_t)memory->address - (uintptr_t)base);
  if (memory->size <= room) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "the driver has only %zu bytes at %p", room,
              memory->address);
}

size_t count_known_commands(const anydev_plugin_command *const *commands, size_t count) {
  size_t known = 0;
  while (known < count && commands[known]->kind <= ANYDEV_PLUGIN_FILL) {
    known++;
  }
  return known;
}

void watch_device_nodes(void) {
  static const char *const nodes[] = {"/dev/dri/renderD*", "/dev/nvidia*", "/dev/kfd",
                                      "/dev/accel/*",      "/dev/mali*",   "/dev/dxg"};
  for (size_t i = 0; i < COUNT_OF(nodes); i++) {
    core->watch(nodes[i]);
  }
}
