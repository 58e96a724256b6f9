#include "wrapped.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

anydev_plugin wrapped_table(const anydev_plugin_host *host) {
  void *library = dlopen(FAKE_PLUGIN, RTLD_NOW);
  void *symbol = library ? dlsym(library, "anydev_plugin_entry") : NULL;
  if (!symbol) abort();
  const anydev_plugin *(*entry)(const anydev_plugin_host *);
  memcpy(&entry, &symbol, sizeof entry);
  anydev_plugin table = *entry(host);
  table.config_keys = NULL;
  table.variables = NULL;
  return table;
}
