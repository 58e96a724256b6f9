// The plugin that the key `wraps` names, but for a fill with the pattern "abrt", which aborts as a
// driver might, and one with "lost", which loses the device. A fill with a pointer as its pattern
// takes the addresses below that, as a driver's own mappings might.
#include <anydev/plugin.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static const anydev_plugin_host *core;
static const anydev_plugin *wrapped;

static void crowd(char *top) {
  const size_t step = 1 << 20;
  for (size_t i = 1; i <= 2048; i++) {
    (void)mmap(top - i * step, step, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
               -1, 0);
  }
}

static anydev_status fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          const anydev_plugin_span *to, const void *pattern, size_t pattern_size) {
  if (pattern_size == 4 && memcmp(pattern, "abrt", 4) == 0) abort();
  if (pattern_size == 4 && memcmp(pattern, "lost", 4) == 0) {
    return core->fail(ANYDEV_ERROR_DEVICE_LOST, "it fell off the bus");
  }
  if (pattern_size == sizeof(char *)) crowd(*(char *const *)pattern);
  return wrapped->fill(device, queue, to, pattern, pattern_size);
}

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  static anydev_plugin table;
  void *library = dlopen(host->config(host, "wraps"), RTLD_NOW);
  if (!library) return NULL;
  const anydev_plugin *(*entry)(const anydev_plugin_host *);
  *(void **)&entry = dlsym(library, "anydev_plugin_entry");
  core = host;
  wrapped = entry(host);
  table = *wrapped;
  table.config_keys = NULL;
  table.fill = fill;
  return &table;
}
