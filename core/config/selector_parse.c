#include "core/config/selector_parse.h"

#include <stdlib.h>

#include "core/common/error.h"
#include "core/common/log.h"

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

// NULL for an unknown word, whose suggestions it adds to.
static const char *find_backend(const struct config *config, struct suggestion *word) {
  struct slice name = selector_canonical_backend(word->word);
  for (size_t i = 0; i < config->plugin_count; i++) {
    if (slice_is(name, config->plugins[i]->name)) return config->plugins[i]->name;
    suggestion_offer(word, config->plugins[i]->name);
  }
  return selector_find_oneapi_backend(word);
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
  if (slice_starts_with_digit(word) && slice_to_int(word, number)) return ANYDEV_OK;
  struct slice digits = {word.start, 0};
  while (slice_starts_with_digit(slice_between(slice_end(digits), slice_end(word)))) {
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
  if (slice_starts_with_digit(text)) return parse_number(parser, text, &term->number);
  struct suggestion word = {.word = slice_trim(slice_split(&text, ':'))};
  if (word.word.length == 0) {
    return fail_at(parser, word.word, "%s", "a device is missing: write *, a type or a number");
  }
  if (!slice_is(word.word, "*")) {
    term->type = selector_find_type(&word);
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
    term->has_uuid = uuid_parse(text, term->uuid);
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
  if (slice_starts_with_digit(word.word)) {
    return fail_at(parser, word.word, "\"%.*s\" needs a backend before it, as in opencl:0",
                   SLICE_ARGS(word.word));
  }
  term->type = selector_find_type(&word);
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
  int type = selector_find_type(&word);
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
