#include "core/config/cache_settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/os/environment.h"
#include "base/os/file.h"
#include "core/common/error.h"

enum { DEFAULT_SIZE_MIB = 1024 };

// Returns why it cannot, or NULL.
static const char *set_folder(struct cache_settings *settings, const char *base, const char *rest) {
  size_t length = (size_t)snprintf(settings->folder, sizeof settings->folder, "%s%s", base, rest);
  if (length >= sizeof settings->folder) {
    settings->folder[0] = '\0';
    return "the folder's path is too long";
  }
  // A final slash would hide that the folder is a symbolic link.
  while (length > 1 && settings->folder[length - 1] == '/') {
    settings->folder[--length] = '\0';
  }
  return NULL;
}

// The application may change its working directory later.
static anydev_status set_chosen_folder(struct cache_settings *settings, const char *path) {
  char *absolute = os_absolute_path(path);
  if (!absolute && errno == ENOMEM) return fail_no_memory();
  settings->problem =
      absolute ? set_folder(settings, absolute, "") : "the working directory cannot be found";
  free(absolute);
  return ANYDEV_OK;
}

static const char *set_default_folder(struct cache_settings *settings) {
  if (os_is_privileged()) return "a program with raised privileges uses no cache";
  // A relative path would reach into the working directory.
  const char *xdg = os_getenv("XDG_CACHE_HOME");
  if (xdg && xdg[0] == '/') return set_folder(settings, xdg, "/anydev");
  const char *home = os_getenv("HOME");
  if (home && home[0] == '/') return set_folder(settings, home, "/.cache/anydev");
  return "none of ANYDEV_CACHE_DIR, XDG_CACHE_HOME and HOME names a folder";
}

anydev_status cache_settings_read(const struct config *config, struct cache_settings *settings) {
  const struct section *general = &config->general;
  settings->is_enabled = section_bool(general, "cache", true);
  settings->max_bytes = (uint64_t)section_int(general, "cache_size_mib", DEFAULT_SIZE_MIB) << 20;
  settings->folder[0] = '\0';
  const struct setting *chosen = section_find(general, "cache_dir");
  if (chosen && !os_is_privileged()) return set_chosen_folder(settings, chosen->path);
  settings->problem = set_default_folder(settings);
  return ANYDEV_OK;
}
