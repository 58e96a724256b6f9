// The syntax of selectors and backend lists.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "core/common/error.h"
#include "core/common/log.h"
#include "core/discovery/config.h"
#include "core/discovery/selector.h"

static const struct {
  const char *spelling, *name;
} backend_spellings[] = {
    {"level-zero", "level_zero"}, {"ext_oneapi_level_zero", "level_zero"},
    {"ext_oneapi_cuda", "cuda"},  {"ext_oneapi_hip", "hip"},
    {"native_cpu", "cpu"},        {"ext_oneapi_native_cpu", "cpu"},
};

// Known even with no plugin configured, so that a selector written for oneAPI is understood.
static const char *const oneapi_backends[] = {"opencl", "level_zero", "cuda", "hip"};

static const struct {
  const char *word;
  anydev_device_type type;
} device_types[] = {
    {"cpu", ANYDEV_DEVICE_CPU},          {"gpu", ANYDEV_DEVICE_GPU},
    {"acc", ANYDEV_DEVICE_ACCELERATOR},  {"accelerator", ANYDEV_DEVICE_ACCELERATOR},
    {"fpga", ANYDEV_DEVICE_ACCELERATOR}, {"custom", ANYDEV_DEVICE_CUSTOM},
};

static const struct selector_term any_device = {.type = SELECTOR_ANY, .number = SELECTOR_ANY};
static const struct selector_term no_device = {
    .backend = "", .type = SELECTOR_ANY, .number = SELECTOR_ANY};

struct parser {
  struct slice text;
  const char *origin;
  const struct config *config;
  struct selector *selector;
  bool is_oneapi;
};

#define fail_at(parser, where, format, ...)                                         \
  fail(ANYDEV_ERROR_CONFIG, "%s: \"%.*s\", position %d: " format, (parser)->origin, \
       SLICE_ARGS((parser)->text), (int)((where).start - (parser)->text.start) + 1, __VA_ARGS__)

// ---- Words

struct slice selector_canonical_backend(struct slice name) {
  for (size_t i = 0; i < COUNT_OF(backend_spellings); i++) {
    if (slice_is(name, backend_spellings[i].spelling)) return slice_of(backend_spellings[i].name);
  }
  return name;
}

bool selector_is_oneapi_backend(const char *name) {
  for (size_t i = 0; i < COUNT_OF(oneapi_backends); i++) {
    if (strcmp(name, oneapi_backends[i]) == 0) return true;
  }
  return false;
}

// The two lookups return NULL or SELECTOR_ANY for an unknown word, and add to its suggestions.
static const char *find_backend(const struct config *config, struct suggestion *word) {
  struct slice name = selector_canonical_backend(word->word);
  for (size_t i = 0; i < config->plugin_count + COUNT_OF(oneapi_backends); i++) {
    const char *known = i < config->plugin_count ? config->plugins[i]->name
                                                 : oneapi_backends[i - config->plugin_count];
    if (slice_is(name, known)) return known;
    suggestion_offer(word, known);
  }
  return NULL;
}

static int find_type(struct suggestion *word) {
  for (size_t i = 0; i < COUNT_OF(device_types); i++) {
    if (slice_is(word->word, device_types[i].word)) return (int)device_types[i].type;
    suggestion_offer(word, device_types[i].word);
  }
  return SELECTOR_ANY;
}

static bool starts_with_digit(struct slice word) {
  return word.length && word.start[0] >= '0' && word.start[0] <= '9';
}

bool selector_reserves(struct slice name) {
  int type = find_type(&(struct suggestion){.word = name});
  return starts_with_digit(name) || (type != SELECTOR_ANY && type != ANYDEV_DEVICE_CPU);
}

static bool parse_hex(struct slice text, size_t most_digits, unsigned *value) {
  *value = 0;
  for (size_t i = 0; i < text.length; i++) {
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    const char *digit = memchr(digits, text.start[i], sizeof digits - 1);
    if (!digit) return false;
    *value = *value << 4 | (unsigned)(digit - digits) % 16;
  }
  return text.length > 0 && text.length <= most_digits;
}

bool pci_address_normalize(struct slice text, bool needs_domain, char address[PCI_ADDRESS_SIZE]) {
  struct slice place = slice_split(&text, '.');
  struct slice first = slice_split(&place, ':');
  if (!text.start || !place.start) return false;
  bool has_domain = slice_has(place, ':');
  struct slice bus_text = has_domain ? slice_split(&place, ':') : first;
  unsigned domain = 0;
  unsigned bus;
  unsigned slot;
  unsigned function;
  if (has_domain ? !parse_hex(first, 8, &domain) : needs_domain) return false;
  if (!parse_hex(bus_text, 2, &bus) || !parse_hex(place, 2, &slot)) return false;
  if (!parse_hex(text, 1, &function)) return false;
  snprintf(address, PCI_ADDRESS_SIZE, "%04x:%02x:%02x.%x", domain, bus & 0xff, slot & 0xff,
           function & 0xf);
  return true;
}

static bool parse_uuid(struct slice text, uint8_t uuid[16]) {
  if (!slice_skip(&text, "GPU-")) slice_skip(&text, "MIG-"); // as nvidia-smi prints them
  for (int i = 0; i < 16; i++) {
    slice_skip(&text, "-");
    unsigned byte;
    if (text.length < 2 || !parse_hex((struct slice){text.start, 2}, 2, &byte)) return false;
    uuid[i] = (uint8_t)byte;
    text = (struct slice){text.start + 2, text.length - 2};
  }
  return text.length == 0;
}

// ---- Terms

static anydev_status parse_backend(const struct parser *parser, struct suggestion *word,
                                   struct selector_term *term) {
  if (slice_is(word->word, "*")) return ANYDEV_OK;
  const char *known = find_backend(parser->config, word);
  term->backend = known ? known : no_device.backend;
  if (known) return ANYDEV_OK;
  if (word->word.length == 0) return fail_at(parser, word->word, "%s", "a backend is missing");
  return fail_at(parser, word->word, "unknown backend \"%.*s\"; the nearest name is \"%s\"",
                 SLICE_ARGS(word->word), word->nearest);
}

static anydev_status parse_number(const struct parser *parser, struct slice word, int *number) {
  if (starts_with_digit(word) && slice_to_int(word, number)) return ANYDEV_OK;
  struct slice digits = {word.start, 0};
  while (starts_with_digit(slice_between(slice_end(digits), slice_end(word)))) {
    digits.length++;
  }
  if (digits.length == 0 || digits.length == word.length) {
    return fail_at(parser, word, "\"%.*s\" is not a device number", SLICE_ARGS(word));
  }
  return fail_at(parser, word, "\"%.*s\" is not a device number; the nearest is \"%.*s\"",
                 SLICE_ARGS(word), SLICE_ARGS(digits));
}

// What follows "backend:", which is "*", "type", "n" or "type:n".
static anydev_status parse_device(const struct parser *parser, struct slice text,
                                  struct selector_term *term) {
  // We list no sub-devices, so one stands for its whole device.
  if (parser->is_oneapi)
    text = slice_trim(slice_split(&(struct slice){text.start, text.length}, '.'));
  if (slice_has(text, '.')) {
    return fail_at(parser, text, "\"%.*s\" names sub-devices, which are unsupported",
                   SLICE_ARGS(text));
  }
  if (starts_with_digit(text)) return parse_number(parser, text, &term->number);
  struct suggestion word = {.word = slice_trim(slice_split(&text, ':'))};
  if (word.word.length == 0) {
    return fail_at(parser, word.word, "%s", "a device is missing: write *, a type or a number");
  }
  if (!slice_is(word.word, "*")) {
    term->type = find_type(&word);
    if (term->type == SELECTOR_ANY) {
      return fail_at(parser, word.word, "unknown device \"%.*s\"; the nearest name is \"%s\"",
                     SLICE_ARGS(word.word), word.nearest);
    }
  }
  if (!text.start || slice_is(slice_trim(text), "*")) return ANYDEV_OK;
  return parse_number(parser, slice_trim(text), &term->number);
}

// "uuid=..." or "pci=...".
static anydev_status parse_identity(const struct parser *parser, struct slice text,
                                    struct selector_term *term) {
  struct slice key = slice_trim(slice_split(&text, '='));
  text = slice_trim(text);
  if (slice_is(key, "uuid")) {
    term->has_uuid = parse_uuid(text, term->uuid);
    return term->has_uuid ? ANYDEV_OK : fail_at(parser, text, "%s", "a UUID has 32 hex digits");
  }
  if (!slice_is(key, "pci")) {
    return fail_at(parser, key, "unknown word \"%.*s\" before '='; use uuid or pci",
                   SLICE_ARGS(key));
  }
  if (pci_address_normalize(text, false, term->pci_address)) return ANYDEV_OK;
  return fail_at(parser, text, "%s", "a PCI address looks like 0000:01:00.0");
}

static anydev_status parse_plain_term(const struct parser *parser, struct slice text,
                                      struct selector_term *term) {
  if (slice_has(text, '=')) return parse_identity(parser, text, term);
  struct suggestion word = {.word = slice_trim(slice_split(&text, ':'))};
  if (text.start) {
    TRY(parse_backend(parser, &word, term));
    return parse_device(parser, slice_trim(text), term);
  }
  if (starts_with_digit(word.word)) {
    return fail_at(parser, word.word, "\"%.*s\" needs a backend before it, as in opencl:0",
                   SLICE_ARGS(word.word));
  }
  term->type = find_type(&word);
  return term->type != SELECTOR_ANY ? ANYDEV_OK : parse_backend(parser, &word, term);
}

// "[opencl:1]", or "[opencl:gpu][opencl:1]", in which both describe one device.
static anydev_status parse_bracketed_term(const struct parser *parser, struct slice text,
                                          struct selector_term *term) {
  for (struct slice group = text; slice_skip(&text, "["); group = text) {
    struct slice inside = slice_trim(slice_split(&text, ']'));
    if (!text.start) return fail_at(parser, group, "%s", "'[' has no closing ']'");
    struct selector_term before = *term;
    TRY(parse_plain_term(parser, inside, term));
    if ((before.backend && before.backend != term->backend) ||
        (before.number != SELECTOR_ANY && before.number != term->number)) {
      return fail_at(parser, group, "%s", "put ';' between different devices");
    }
    if (term->type == SELECTOR_ANY) term->type = before.type;
    text = slice_trim(text);
  }
  if (text.length == 0) return ANYDEV_OK;
  return fail_at(parser, text, "unexpected \"%.*s\" after ']'", SLICE_ARGS(text));
}

static anydev_status parse_term(const struct parser *parser, struct slice text,
                                struct selector_term *term) {
  *term = any_device;
  term->discards = slice_skip(&text, "!");
  text = slice_trim(text);
  if (text.length && text.start[0] == '[') return parse_bracketed_term(parser, text, term);
  return parse_plain_term(parser, text, term);
}

// After "backend:device," comes either another device of that backend or a term of its own.
static bool is_another_device(const struct parser *parser, struct slice item) {
  if (slice_has(item, '=') || item.start[0] == '!' || item.start[0] == '[') return false;
  struct suggestion word = {.word = slice_trim(slice_split(&item, ':'))};
  int type = find_type(&word);
  if (item.start) return type != SELECTOR_ANY && type != ANYDEV_DEVICE_CPU;
  if (type != SELECTOR_ANY || slice_to_int(word.word, &(int){0})) return true;
  const char *nearest_type = word.nearest;
  if (find_backend(parser->config, &word)) return false;
  // An unknown word goes to whichever reader will suggest the nearer name.
  return word.nearest == nearest_type || !suggestion_is_close(&word);
}

// DPC++'s backends and types change with its version, so a word that we lack is no mistake there.
static anydev_status forgive(const struct parser *parser, struct slice clause, anydev_status status,
                             struct selector_term *term) {
  if (status == ANYDEV_OK || !parser->is_oneapi || !slice_has(clause, ':')) return status;
  log_message(ANYDEV_LOG_WARNING, "%s; that term matches nothing", anydev_last_error());
  bool discards = term->discards;
  *term = no_device;
  term->discards = discards;
  return ANYDEV_OK;
}

// The text between two semicolons.
static anydev_status parse_clause(const struct parser *parser, struct slice clause) {
  struct selector_term lead;
  bool has_lead = false;
  for (struct slice rest = clause; rest.start;) {
    struct slice item = slice_unquote(slice_split(&rest, ','));
    if (item.length == 0) continue;
    struct selector_term *term = &parser->selector->terms[parser->selector->count++];
    anydev_status status;
    if (has_lead && is_another_device(parser, item)) {
      *term = lead;
      status = parse_device(parser, item, term);
    } else {
      status = parse_term(parser, item, term);
      has_lead = slice_has(item, ':') && !slice_has(item, '=');
      lead = any_device;
      lead.discards = term->discards;
      lead.backend = term->backend;
    }
    TRY(forgive(parser, clause, status, term));
  }
  return ANYDEV_OK;
}

static anydev_status parse_backend_clause(const struct parser *parser, struct slice rest) {
  while (rest.start) {
    struct suggestion word = {.word = slice_unquote(slice_split(&rest, ','))};
    if (word.word.length == 0) continue;
    if (slice_has(word.word, ':') || selector_reserves(word.word)) {
      return fail_at(parser, word.word,
                     "\"%.*s\" names devices and not a backend; use ANYDEV_DEVICE_SELECTOR",
                     SLICE_ARGS(word.word));
    }
    struct selector_term *term = &parser->selector->terms[parser->selector->count++];
    *term = any_device;
    TRY(parse_backend(parser, &word, term));
  }
  return ANYDEV_OK;
}

static anydev_status parse(struct parser parser, const char *text,
                           anydev_status (*parse_each)(const struct parser *, struct slice)) {
  *parser.selector = (struct selector){.is_oneapi = parser.is_oneapi};
  parser.text = slice_of(text);
  if (parser.text.length > SELECTOR_MAX_LENGTH && !parser.is_oneapi) {
    return fail(ANYDEV_ERROR_CONFIG, "%s: too long; a selector may have at most %d characters",
                parser.origin, SELECTOR_MAX_LENGTH);
  }
  size_t most_terms = 1;
  for (const char *at = text; *at; at++) {
    most_terms += *at == ',' || *at == ';';
  }
  parser.selector->terms = calloc(most_terms, sizeof *parser.selector->terms);
  if (!parser.selector->terms) return fail_no_memory();

  // In "a","b" the outer quotes belong to the items.
  struct slice whole = slice_unquote(parser.text);
  if (slice_has(whole, '"') || slice_has(whole, '\'')) whole = parser.text;
  for (struct slice rest = whole; rest.start;) {
    TRY(parse_each(&parser, slice_split(&rest, ';')));
  }
  if (parser.selector->count || whole.length == 0 || parser.is_oneapi) return ANYDEV_OK;
  return fail_at(&parser, whole, "%s", "there is nothing between the separators");
}

anydev_status selector_parse(const char *text, const struct config *config, const char *origin,
                             struct selector *selector) {
  struct parser parser = {.origin = origin, .config = config, .selector = selector};
  return parse(parser, text, parse_clause);
}

anydev_status selector_parse_oneapi(const char *text, const struct config *config,
                                    const char *origin, struct selector *selector) {
  struct parser parser = {
      .origin = origin, .config = config, .selector = selector, .is_oneapi = true};
  return parse(parser, text, parse_clause);
}

anydev_status selector_parse_backends(const char *text, const struct config *config,
                                      const char *origin, struct selector *selector) {
  struct parser parser = {.origin = origin, .config = config, .selector = selector};
  return parse(parser, text, parse_backend_clause);
}
