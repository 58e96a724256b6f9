// The settings in force, each with the place that it came from.
#pragma once

#include "anydev/anydev.h"
#include "base/text.h"

enum {
  CONFIG_MAX_FILE_BYTES = 256 << 10,
  CONFIG_MAX_FILES_IN_FOLDER = 256,
  CONFIG_MAX_PLUGINS = 64,
  CONFIG_MAX_KEYS = 64, // in one section
  CONFIG_MAX_NAME = 32, // of a plugin or a key
  CONFIG_DEFAULT_PRIORITY = 50,
};

#define CONFIG_BUILT_IN "built-in anydev.conf"

struct setting {
  char *key; // in lower case
  char *value;
  char *path;       // the value with ~ and variables replaced; absolute, if it came from a file
  char *path_error; // why they could not be, if the value is meant as a path; or NULL
  char *origin;     // "file:line", a variable's name or "anydev_init"
};

struct section {
  char *name; // the plugin's; NULL for [anydev]
  char *origin;
  size_t count;
  struct setting settings[CONFIG_MAX_KEYS];
};

// A file or folder in which settings were sought.
struct config_place {
  struct config_place *next;
  bool exists;
  char path[];
};

// From the most trusting to the least.
enum probe_mode { PROBE_CACHED, PROBE_FRESH, PROBE_INLINE };

struct config {
  struct config_place *places; // in order
  struct section general;
  size_t plugin_count;
  struct section *plugins[CONFIG_MAX_PLUGINS];
};

void config_free(struct config *config);

// Finds or adds a plugin's section.
anydev_status config_plugin_section(struct config *config, struct slice name, const char *origin,
                                    struct section **section);

// Checks a key and its value, and overrides any earlier one. An empty value unsets the key.
// `folder` is that of the file, or NULL.
anydev_status section_set(struct section *section, struct slice key, struct slice value,
                          const char *origin, const char *folder);

// NULL if the key is unset.
const struct setting *section_find(const struct section *section, const char *key);

// For the core's own keys, whose values section_set has checked.
bool section_bool(const struct section *section, const char *key, bool fallback);
int section_int(const struct section *section, const char *key, int fallback);
enum probe_mode section_probe_mode(const struct section *section);

// Fails for a key of a plugin's section that nothing will read, or that looks like a slip.
// `declared` has the plugin's keys and ends with NULL, or is NULL if they are not known.
anydev_status section_check_spelling(const struct section *section, const char *const *declared);

// Fails for a key of [anydev] under a shipped plugin, which need not be loaded to know that.
anydev_status section_check_strays(const struct section *section);

// Fails for a path that could not be expanded. This waits until all layers have been read, since
// the key may be overridden, or its plugin left out.
anydev_status section_check_paths(const struct section *section);

anydev_status setting_reject(const struct setting *setting, const char *expected);
