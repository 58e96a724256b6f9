#include "core/program/cache/comments.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

static bool is_word_character(char character) {
  char lower = (char)(character | 0x20);
  return (character >= '0' && character <= '9') || (lower >= 'a' && lower <= 'z');
}

// NULL if compilers differ on where the literal ends: at an apostrophe in prose or in a number, or
// at one of C++'s raw strings.
static char *skip_literal(char *quote, char previous) {
  if (*quote == '\'' ? is_word_character(previous) : previous == 'R') return NULL;
  char *at = quote + 1;
  while (*at && *at != *quote && *at != '\n' && *at != '\r') {
    at += at[0] == '\\' && at[1] ? 2 : 1;
  }
  return *at == *quote ? at + 1 : NULL;
}

// Some read the rest of such a line as it stands.
static bool is_free_text(const char *after_hash) {
  const char *word = after_hash + strspn(after_hash, " \t\f\v");
  return strncmp(word, "error", 5) == 0 || strncmp(word, "warning", 7) == 0;
}

// Leaves the rest of a doubtful line alone. NULL if a comment or a raw string may start there and
// go on to later lines, so that nothing more is certain.
static char *skip_doubt(char *at) {
  size_t length = strcspn(at, "\r\n");
  bool may_go_on = memmem(at, length, "/*", 2) || memmem(at, length, "R\"", 2);
  return may_go_on ? NULL : at + length;
}

static char *blank(char *start, char *end) {
  if (end) memset(start, ' ', (size_t)(end - start));
  return end;
}

void comments_blank(char *text) {
  for (char *at = text; at && *(at += strcspn(at, "/\"'#:"));) {
    char *before = at == text ? at : at - 1;
    if (at[0] == '/' && at[1] == '/') {
      at = blank(at, at + strcspn(at, "\r\n"));
    } else if (at[0] == '/' && at[1] == '*') {
      char *end = strstr(at + 2, "*/");
      at = blank(at, end ? end + 2 : NULL);
    } else if (*at == '"' || *at == '\'') {
      char *end = skip_literal(at, *before);
      at = end ? end : skip_doubt(*before == 'R' ? before : at);
    } else {
      bool is_hash = *at == '#' || (*at == ':' && *before == '%');
      at = is_hash && is_free_text(at + 1) ? skip_doubt(at) : at + 1;
    }
  }
}
