// The settings in force, each with the place that it came from.
#ifndef ANYDEV_DISCOVERY_CONFIG_H
#define ANYDEV_DISCOVERY_CONFIG_H

#include "anydev/anydev.h"
#include "support/text.h"

enum {
  CONFIG_MAX_FILE_BYTES = 256 << 10,
  CONFIG_MAX_FILES_IN_FOLDER = 256,
  CONFIG_MAX_PLUGINS = 64,
  CONFIG_MAX_KEYS = 64, // in one section
  CONFIG_MAX_NAME = 32, // of a plugin or a key
  CONFIG_DEFAULT_PRIORITY = 50,
};

struct setting {
  char *key; // in lower case
  char *value;
  char *path;   // the value as an absolute path, if it came from a file
  char *origin; // "file:line", a variable's name or "anydev_init"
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

// Reads every layer into a zeroed config (config_layers.c). Free it even if that fails.
anydev_status config_load(struct config *config, const anydev_init_options *options);
void config_free(struct config *config);

// Applies one file's text (config_parse.c). Plugin paths are relative to `folder`.
anydev_status config_parse(struct config *config, struct slice text, const char *file,
                           const char *folder);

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

// Fails for a key of a plugin's section that looks like a slip for one of the core's or one of
// `declared`, which ends with NULL or is NULL.
anydev_status section_check_spelling(const struct section *section, const char *const *declared);

anydev_status setting_reject(const struct setting *setting, const char *expected);

#endif
