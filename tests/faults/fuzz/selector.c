// Selectors and lists of backends. An error names a position that exists. Neither case nor the
// order of terms matters, and a backend that is never loaded had no device that would have matched.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/config/parse.h"
#include "core/config/selector_parse.h"
#include "fuzz.h"

typedef anydev_status (*parser)(const char *text, const struct config *config, const char *origin,
                                struct selector *selector);

static struct section cpu = {.name = (char[]){"cpu"}}, acme = {.name = (char[]){"acme"}};
static const struct config config = {.plugin_count = 2, .plugins = {&cpu, &acme}};

// One bit for each of 48 devices.
static uint64_t matches_of(const struct selector *selector) {
  static const char *const backends[] = {"cpu", "acme", "opencl", "cuda"};
  uint64_t matches = 0;
  for (int i = 0; i < 48; i++) {
    anydev_device_info info = {.backend = backends[i % 4],
                               .type = (anydev_device_type)(i / 4 % 4),
                               .has_uuid = i % 3 == 0,
                               .pci_address = i % 5 ? "" : "0000:01:00.0"};
    if (!selector_matches(selector, &info, i / 16)) continue;
    REQUIRE(!selector_excludes_backend(selector, info.backend));
    matches |= (uint64_t)1 << i;
  }
  return matches;
}

static void check_error(const char *text) {
  const char *message = anydev_last_error();
  REQUIRE(strncmp(message, "fuzz: ", strlen("fuzz: ")) == 0);
  if (strlen(text) > SELECTOR_MAX_LENGTH || strstr(text, "position")) return;
  const char *position = strstr(message, ", position ");
  REQUIRE(position);
  REQUIRE(strtoul(position + strlen(", position "), NULL, 10) - 1 <= strlen(text));
}

static bool parse_and_match(parser parse, const char *text, uint64_t *matches) {
  struct selector selector;
  anydev_status status = parse(text, &config, "fuzz", &selector);
  REQUIRE(status == ANYDEV_OK || status == ANYDEV_ERROR_CONFIG);
  if (status != ANYDEV_OK) check_error(text);
  *matches = status == ANYDEV_OK ? matches_of(&selector) : 0;
  selector_free(&selector);
  return status == ANYDEV_OK;
}

static char *in_upper_case(const char *text) {
  char *changed = strdup(text);
  REQUIRE(changed);
  for (char *at = changed; *at; at++) {
    *at = (char)toupper((unsigned char)*at);
  }
  return changed;
}

// Quotes may span terms, so a text that has any stays as it is.
static char *with_first_term_last(const char *text) {
  const char *end = strpbrk(text, "\"'") ? NULL : strchr(text, ';');
  char *changed = end ? text_format("%s;%.*s", end + 1, (int)(end - text), text) : strdup(text);
  REQUIRE(changed);
  return changed;
}

static void check(parser parse, const char *text) {
  uint64_t matches;
  bool is_valid = parse_and_match(parse, text, &matches);
  char *equivalents[] = {in_upper_case(text), with_first_term_last(text)};
  for (int i = 0; i < 2; i++) {
    uint64_t its_matches;
    REQUIRE(parse_and_match(parse, equivalents[i], &its_matches) == is_valid);
    REQUIRE(its_matches == matches);
    free(equivalents[i]);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = fuzz_text(data, size);
  check(selector_parse, text);
  check(selector_parse_backends, text);
  check(selector_parse_oneapi, text);
  // One term with a colon, which is all that DPC++ takes between semicolons.
  if (strchr(text, ':') && !strchr(text, ';')) {
    REQUIRE(parse_and_match(selector_parse_oneapi, text, &(uint64_t){0}));
  }
  free(text);
  return 0;
}
