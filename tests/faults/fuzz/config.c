// Config files. An error names a line that exists, what is accepted is well formed, and reading a
// file a second time changes nothing.
#include "core/config/parse.h"

#include <stdlib.h>
#include <string.h>

#include "core/config/selector_parse.h"
#include "fuzz.h"

static void check_error(struct slice text) {
  long line_count = 1;
  for (size_t i = 0; i < text.length; i++) {
    line_count += text.start[i] == '\n' || text.start[i] == '\r';
  }
  struct slice message = slice_of(anydev_last_error());
  REQUIRE(slice_skip(&message, "fuzz.conf:"));
  long line = strtol(message.start, NULL, 10);
  REQUIRE(line >= 1 && line <= line_count);
}

static bool is_name(const char *name) {
  size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-.");
  return length > 0 && length <= CONFIG_MAX_NAME && !name[length];
}

static void check_section(const struct section *section, const struct section *read_twice) {
  REQUIRE(section->count == read_twice->count);
  for (size_t i = 0; i < section->count; i++) {
    const struct setting *setting = &section->settings[i];
    REQUIRE(is_name(setting->key));
    REQUIRE(!strpbrk(setting->value, "\r\n"));
    REQUIRE(section_find(section, setting->key) == (setting->value[0] ? setting : NULL));
    REQUIRE(!setting->value[0] || setting->path[0] == '/');
    REQUIRE(strcmp(setting->value, read_twice->settings[i].value) == 0);
  }
}

// Any plugin that can be configured can be chosen.
static void check_plugin(const struct config *config, const struct section *section) {
  REQUIRE(is_name(section->name));
  struct selector selector;
  REQUIRE(selector_parse_backends(section->name, config, "fuzz", &selector) == ANYDEV_OK);
  REQUIRE(selector.count == 1 && selector.terms[0].backend == section->name);
  selector_free(&selector);
  anydev_status status = section_check_spelling(section, (const char *[]){"threads", NULL});
  REQUIRE(status == ANYDEV_OK || status == ANYDEV_ERROR_CONFIG);
}

static void check_accepted(const struct config *config, struct slice text) {
  struct config read_twice = {0};
  for (int i = 0; i < 2; i++) {
    REQUIRE(config_parse(&read_twice, text, "fuzz.conf", "/folder") == ANYDEV_OK);
  }
  check_section(&config->general, &read_twice.general);
  REQUIRE(section_int(&config->general, "cache_size_mib", 1) > 0);
  REQUIRE(config->plugin_count == read_twice.plugin_count);
  for (size_t i = 0; i < config->plugin_count; i++) {
    check_section(config->plugins[i], read_twice.plugins[i]);
    check_plugin(config, config->plugins[i]);
  }
  config_free(&read_twice);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct slice text = {(const char *)data, size};
  struct config config = {0};
  anydev_status status = config_parse(&config, text, "fuzz.conf", "/folder");
  REQUIRE(status == ANYDEV_OK || status == ANYDEV_ERROR_CONFIG);
  if (status == ANYDEV_OK) {
    check_accepted(&config, text);
  } else {
    check_error(text);
  }
  config_free(&config);
  return 0;
}
