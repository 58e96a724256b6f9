#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

static char lower(char character) {
  if (character < 'A' || character > 'Z') return character;
  return (char)(character - 'A' + 'a');
}

struct slice slice_of(const char *text) {
  return (struct slice){text, strlen(text)};
}

struct slice slice_between(const char *start, const char *end) {
  return (struct slice){start, (size_t)(end - start)};
}

const char *slice_end(struct slice slice) {
  return slice.start + slice.length;
}

struct slice slice_trim(struct slice slice) {
  static const char *const spaces[] = {" ", "\t", "\r", "\n", "\xc2\xa0"};
  for (size_t before = 0; before != slice.length;) {
    before = slice.length;
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
      size_t width = strlen(spaces[i]);
      slice_skip(&slice, spaces[i]);
      if (slice.length >= width && memcmp(slice_end(slice) - width, spaces[i], width) == 0) {
        slice.length -= width;
      }
    }
  }
  return slice;
}

struct slice slice_unquote(struct slice slice) {
  slice = slice_trim(slice);
  bool quoted = slice.length >= 2 && (slice.start[0] == '"' || slice.start[0] == '\'') &&
                slice.start[slice.length - 1] == slice.start[0];
  return quoted ? slice_trim((struct slice){slice.start + 1, slice.length - 2}) : slice;
}

struct slice slice_split(struct slice *rest, char separator) {
  struct slice whole = *rest;
  const char *found = memchr(whole.start, separator, whole.length);
  *rest = found ? slice_between(found + 1, slice_end(whole)) : (struct slice){NULL, 0};
  return found ? slice_between(whole.start, found) : whole;
}

bool slice_skip(struct slice *slice, const char *prefix) {
  size_t i = 0;
  for (; prefix[i]; i++) {
    if (i == slice->length || lower(slice->start[i]) != lower(prefix[i])) return false;
  }
  slice->start += i;
  slice->length -= i;
  return true;
}

bool slice_is(struct slice slice, const char *word) {
  return slice_skip(&slice, word) && slice.length == 0;
}

bool slice_starts_with_digit(struct slice slice) {
  return slice.length && slice.start[0] >= '0' && slice.start[0] <= '9';
}

bool slice_has(struct slice slice, char character) {
  return memchr(slice.start, character, slice.length) != NULL;
}

bool slice_matches(struct slice name, const char *pattern) {
  size_t fixed = strlen(pattern) - text_ends_with(pattern, "*");
  bool has_length = pattern[fixed] ? name.length >= fixed : name.length == fixed;
  return has_length && memcmp(name.start, pattern, fixed) == 0;
}

bool text_starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
  size_t length = strlen(text);
  return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

bool text_skip(const char **text, const char *prefix) {
  if (!text_starts_with(*text, prefix)) return false;
  *text += strlen(prefix);
  return true;
}

bool text_has_word(const char *words, const char *word) {
  size_t length = strlen(word);
  for (const char *at = words; length && (at = strstr(at, word)); at++) {
    if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length])) return true;
  }
  return false;
}

bool slice_to_int(struct slice slice, int *value) {
  bool negative = slice_skip(&slice, "-");
  if (!negative) slice_skip(&slice, "+");
  int magnitude = 0;
  for (size_t i = 0; i < slice.length; i++) {
    int digit = slice.start[i] - '0';
    if (digit < 0 || digit > 9 || magnitude > (INT_MAX - digit) / 10) return false;
    magnitude = magnitude * 10 + digit;
  }
  *value = negative ? -magnitude : magnitude;
  return slice.length > 0;
}

bool slice_to_bool(struct slice slice, bool *value) {
  static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
  for (size_t i = 0; i < COUNT_OF(words); i++) {
    if (!slice_is(slice, words[i])) continue;
    *value = i % 2;
    return true;
  }
  return false;
}

// Counts insertions, deletions, changes and swaps of neighbours, in the first letters of each.
static size_t edit_distance(struct slice left, struct slice right) {
  enum { LETTERS = 40 };
  size_t rows = MIN(left.length, LETTERS);
  size_t columns = MIN(right.length, LETTERS);
  unsigned char cost[LETTERS + 1][LETTERS + 1] = {{0}};
  for (size_t i = 0; i <= rows; i++) {
    for (size_t j = 0; j <= columns; j++) {
      size_t best = i + j;
      if (i && j) {
        best = cost[i - 1][j - 1] + (size_t)(lower(left.start[i - 1]) != lower(right.start[j - 1]));
        best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1U);
      }
      if (i > 1 && j > 1 && lower(left.start[i - 1]) == lower(right.start[j - 2]) &&
          lower(left.start[i - 2]) == lower(right.start[j - 1])) {
        best = MIN(best, cost[i - 2][j - 2] + 1U);
      }
      cost[i][j] = (unsigned char)best;
    }
  }
  return cost[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate) {
  size_t distance = edit_distance(suggestion->word, slice_of(candidate));
  if (suggestion->nearest && suggestion->distance <= distance) return;
  suggestion->nearest = candidate;
  suggestion->distance = distance;
}

bool suggestion_is_close(const struct suggestion *suggestion) {
  return suggestion->nearest && suggestion->distance <= (strlen(suggestion->nearest) > 5 ? 2U : 1U);
}

struct decimal thousandths(uint64_t count) {
  struct decimal decimal;
  snprintf(decimal.text, sizeof decimal.text, "%llu.%03u", (unsigned long long)(count / 1000),
           (unsigned)(count % 1000));
  return decimal;
}

char *slice_copy(struct slice slice) {
  return strndup(slice.start, slice.length);
}

char *slice_copy_lower(struct slice slice) {
  char *copy = slice_copy(slice);
  for (char *at = copy; at && *at; at++) {
    *at = lower(*at);
  }
  return copy;
}

char *text_vformat(const char *format, va_list arguments) {
  char *text;
  return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

char *text_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = text_vformat(format, arguments);
  va_end(arguments);
  return text;
}
