#include "core/config/parse.h"

#include <stdlib.h>

#include "core/common/error.h"

struct parser {
  struct config *config;
  const char *folder;
  struct section *section; // NULL before the first header
  const char *origin;      // of the current line
};

static bool is_blank(char character) {
  return character == ' ' || character == '\t';
}

// A comment mark counts only after a blank, so that paths and selectors can contain one.
static struct slice cut_comment(struct slice text, const char *marks) {
  for (size_t i = 1; i < text.length; i++) {
    if (is_blank(text.start[i - 1]) && slice_has(slice_of(marks), text.start[i])) text.length = i;
  }
  return slice_trim(text);
}

static bool is_comment_or_empty(struct slice text, const char *marks) {
  text = slice_trim(text);
  return text.length == 0 || slice_has(slice_of(marks), text.start[0]);
}

static anydev_status parse_header(struct parser *parser, struct slice line) {
  struct slice rest = {line.start + 1, line.length - 1};
  struct slice inside = slice_trim(slice_split(&rest, ']'));
  if (!rest.start) return fail(ANYDEV_ERROR_CONFIG, "%s: '[' has no closing ']'", parser->origin);
  if (!is_comment_or_empty(rest, "#;")) {
    return fail(ANYDEV_ERROR_CONFIG, "%s: unexpected \"%.*s\" after the section's name",
                parser->origin, SLICE_ARGS(slice_trim(rest)));
  }
  if (slice_is(inside, "anydev")) {
    parser->section = &parser->config->general;
    return ANYDEV_OK;
  }
  struct slice name = inside;
  if (!slice_skip(&name, "plugin") || slice_trim(name).length == name.length) {
    return fail(ANYDEV_ERROR_CONFIG, "%s: unknown section [%.*s]; use [anydev] or [plugin NAME]",
                parser->origin, SLICE_ARGS(inside));
  }
  return config_plugin_section(parser->config, slice_unquote(name), parser->origin,
                               &parser->section);
}

static anydev_status parse_value(const struct parser *parser, struct slice text, const char *marks,
                                 struct slice *value) {
  struct slice rest = slice_trim(text);
  *value = cut_comment(text, marks);
  if (rest.length == 0 || (rest.start[0] != '"' && rest.start[0] != '\'')) return ANYDEV_OK;

  char quote = rest.start[0];
  rest = (struct slice){rest.start + 1, rest.length - 1};
  struct slice quoted = slice_split(&rest, quote);
  if (!rest.start) return fail(ANYDEV_ERROR_CONFIG, "%s: a quote is not closed", parser->origin);
  // With more after the quotes it is a list, such as "a", "b", whose reader unquotes each item.
  if (is_comment_or_empty(rest, marks)) *value = quoted;
  return ANYDEV_OK;
}

static anydev_status parse_assignment(const struct parser *parser, struct slice line) {
  struct slice rest = line;
  struct slice key = slice_trim(slice_split(&rest, '='));
  if (!rest.start) {
    return fail(ANYDEV_ERROR_CONFIG, "%s: expected \"key = value\", found \"%.*s\"", parser->origin,
                SLICE_ARGS(line));
  }
  if (!parser->section) {
    return fail(ANYDEV_ERROR_CONFIG, "%s: \"%.*s\" needs [anydev] or [plugin NAME] above it",
                parser->origin, SLICE_ARGS(key));
  }
  bool in_plugin = parser->section->name != NULL;
  struct slice value;
  TRY(parse_value(parser, rest, !in_plugin && slice_is(key, "device_selector") ? "#" : "#;",
                  &value));
  return section_set(parser->section, key, value, parser->origin, parser->folder);
}

static anydev_status parse_line(struct parser *parser, struct slice line) {
  if (slice_skip(&line, "\xff\xfe") || slice_skip(&line, "\xfe\xff") || slice_has(line, '\0')) {
    return fail(ANYDEV_ERROR_CONFIG, "%s: the file is UTF-16 or not text; save it as UTF-8",
                parser->origin);
  }
  // On any line, since files that start with a byte order mark get concatenated.
  slice_skip(&line, "\xef\xbb\xbf");
  line = slice_trim(line);
  if (is_comment_or_empty(line, "#;")) return ANYDEV_OK;
  return line.start[0] == '[' ? parse_header(parser, line) : parse_assignment(parser, line);
}

// Lines end with LF, CRLF or CR.
static struct slice take_line(struct slice *text) {
  struct slice line = {text->start, 0};
  while (line.length < text->length && *slice_end(line) != '\n' && *slice_end(line) != '\r') {
    line.length++;
  }
  *text = slice_between(slice_end(line), slice_end(*text));
  slice_skip(text, "\r");
  slice_skip(text, "\n");
  return line;
}

anydev_status config_parse(struct config *config, struct slice text, const char *file,
                           const char *folder) {
  struct parser parser = {config, folder, NULL, NULL};
  anydev_status status = ANYDEV_OK;
  for (int number = 1; status == ANYDEV_OK && text.length; number++) {
    char *origin = text_format("%s:%d", file, number);
    parser.origin = origin;
    status = origin ? parse_line(&parser, take_line(&text)) : fail_no_memory();
    free(origin);
  }
  return status;
}
