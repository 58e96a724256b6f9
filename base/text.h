// String helpers. They treat text as ASCII plus opaque bytes, whatever the application's locale.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

// A run of characters inside another string.
struct slice {
  const char *start;
  size_t length;
};

// The arguments for "%.*s", cut to a length that suits a message.
#define SLICE_ARGS(slice) (int)((slice).length < 80 ? (slice).length : 80), (slice).start

struct slice slice_of(const char *text);
struct slice slice_between(const char *start, const char *end);
const char *slice_end(struct slice slice);

// Drops white space, no-break spaces included, from both ends.
struct slice slice_trim(struct slice slice);

// Trims, and drops one pair of matching quotes around the whole.
struct slice slice_unquote(struct slice slice);

// Returns what comes before the first `separator`, and leaves what follows it in `rest`. With no
// separator it returns all of `rest`, whose start becomes NULL.
struct slice slice_split(struct slice *rest, char separator);

// These ignore case. `slice_skip` drops the prefix if it is there.
bool slice_is(struct slice slice, const char *word);
bool slice_skip(struct slice *slice, const char *prefix);

// These do not. In a pattern, a final '*' stands for the rest of a name.
bool slice_matches(struct slice name, const char *pattern);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
bool text_skip(const char **text, const char *prefix);
bool text_has_word(const char *words, const char *word); // in a list such as "int long"

bool slice_has(struct slice slice, char character);
bool slice_starts_with_digit(struct slice slice);
bool slice_to_int(struct slice slice, int *value);
bool slice_to_bool(struct slice slice, bool *value);

// The word nearest to a wrong one. Start with {.word = wrong} and offer each candidate.
struct suggestion {
  struct slice word;
  const char *nearest;
  size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

// Whether the two are close enough for one to be a slip of the fingers for the other.
bool suggestion_is_close(const struct suggestion *suggestion);

// A count of thousandths as a decimal, such as "1.500". Unlike %f, it does no floating-point
// arithmetic, which may trap, and ignores the locale.
struct decimal {
  char text[24];
};
struct decimal thousandths(uint64_t count);

// These return a string for the caller to free, or NULL if memory runs out.
char *slice_copy(struct slice slice);
char *slice_copy_lower(struct slice slice);
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *text_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
