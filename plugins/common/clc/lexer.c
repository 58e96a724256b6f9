// Cutting text into preprocessing tokens.
#include <string.h>

#include "plugins/common/clc/clc.h"

// Joins continued lines and makes every line end with LF. The line breaks that it removes come back
// after the joined line, so that later lines keep their numbers.
static const char *join_lines(struct clc *clc, const char *text) {
  char *joined = clc_alloc(clc, strlen(text) + 1);
  char *out = joined;
  if (strncmp(text, "\xef\xbb\xbf", 3) == 0) text += 3;
  for (size_t owed = 0; *text;) {
    const char *end = *text == '\\' ? text + 1 + strspn(text + 1, " \t") : text;
    if (*end != '\n' && *end != '\r') {
      *out++ = *text++;
      continue;
    }
    owed++;
    if (*text != '\\') {
      out = (char *)memset(out, '\n', owed) + owed;
      owed = 0;
    }
    text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
  }
  return joined;
}

static bool is_digit(char character) {
  return character >= '0' && character <= '9';
}

static bool is_word_character(char character) {
  char lower = (char)(character | 0x20);
  return is_digit(character) || (lower >= 'a' && lower <= 'z') || character == '_' ||
         character == '$' || character & 0x80;
}

static const char *skip_number(const char *at) {
  while (is_word_character(*at) || *at == '.' ||
         ((*at == '+' || *at == '-') && strchr("eEpP", at[-1]))) {
    at++;
  }
  return at;
}

// NULL if the line ends first, as it does after an apostrophe in text that #if leaves out.
static const char *skip_quoted(const char *at) {
  char quote = *at++;
  while (*at && *at != '\n' && *at != quote) {
    at += at[0] == '\\' && at[1] ? 2 : 1;
  }
  return *at == quote ? at + 1 : NULL;
}

static const char *skip_punctuator(const char *at) {
  static const char *const long_ones[] = {
      "<<=", ">>=", "...", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
      "--",  "->",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##"};
  for (size_t i = 0; i < COUNT_OF(long_ones); i++) {
    if (strncmp(at, long_ones[i], strlen(long_ones[i])) == 0) return at + strlen(long_ones[i]);
  }
  return at + 1;
}

static const char *scan(const char *at, uint8_t *kind) {
  *kind = TOKEN_NUMBER;
  if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1]))) return skip_number(at);
  *kind = TOKEN_QUOTED;
  const char *end = *at == '"' || *at == '\'' ? skip_quoted(at) : NULL;
  if (end) return end;
  *kind = TOKEN_PUNCTUATOR;
  if (!is_word_character(*at)) return skip_punctuator(at);
  *kind = TOKEN_WORD;
  while (is_word_character(*at)) {
    at++;
  }
  return at;
}

// Skips white space and comments, and notes them in the token that follows.
static const char *skip_space(struct clc *clc, const char *at, struct token *next) {
  for (;; next->follows_space = true) {
    if (at[0] == '/' && at[1] == '/') {
      at += strcspn(at, "\n");
    } else if (at[0] == '/' && at[1] == '*') {
      const char *end = strstr(at + 2, "*/");
      if (!end) clc_fail(clc, next, "the comment is not closed");
      for (; at < end + 2; at++) {
        next->line += *at == '\n';
      }
    } else if (*at && strchr(" \t\n\f\v", *at)) {
      next->starts_line |= *at == '\n';
      next->line += *at++ == '\n';
    } else {
      return at;
    }
  }
}

struct tokens clc_lex(struct clc *clc, const char *text, const char *file) {
  struct tokens tokens = {NULL, 0, 0};
  struct token token = {.file = file, .line = 1, .starts_line = true};
  for (const char *at = join_lines(clc, text); *(at = skip_space(clc, at, &token));) {
    const char *start = at;
    at = scan(start, &token.kind);
    token.name = clc_name(clc, start, (size_t)(at - start));
    tokens_add(clc, &tokens, token);
    token.starts_line = token.follows_space = false;
  }
  struct token end = {
      .name = clc_name(clc, "", 0), .file = file, .line = token.line, .starts_line = true};
  tokens_add(clc, &tokens, end);
  tokens.count--;
  return tokens;
}
