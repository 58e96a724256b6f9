#include "common/clc/token.h"

#include <stdlib.h>
#include <string.h>

bool token_is(const struct token *token, const char *text) {
  return strncmp(token->text, text, (size_t)token->length) == 0 && text[token->length] == '\0';
}

bool tokens_equal(const struct token *left, const struct token *right) {
  return left->length == right->length &&
         memcmp(left->text, right->text, (size_t)left->length) == 0;
}

bool token_is_among(const struct token *token, const char *words) {
  size_t length = (size_t)token->length;
  for (const char *word = words + 1; *word; word += strcspn(word, " ") + 1) {
    if (strncmp(word, token->text, length) == 0 && word[length] == ' ') return length > 0;
  }
  return false;
}

const struct token *token_closing(const struct token *opening) {
  const struct token *token = opening;
  for (int depth = 0; token->kind != TOKEN_END; token++) {
    if (token->kind != TOKEN_PUNCTUATOR) continue;
    depth += (strchr("([{", *token->text) != NULL) - (strchr(")]}", *token->text) != NULL);
    if (depth == 0) break;
  }
  return token;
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

static const char *skip_quoted(const char *at) {
  char quote = *at++;
  while (*at && *at != '\n' && *at != quote) {
    at += at[0] == '\\' && at[1] ? 2 : 1;
  }
  return at + (*at == quote);
}

static const char *skip_punctuator(const char *at) {
  static const char *const long_ones[] = {
      "<<=", ">>=", "...", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
      "++",  "--",  "->",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};
  for (size_t i = 0; i < COUNT_OF(long_ones); i++) {
    if (strncmp(at, long_ones[i], strlen(long_ones[i])) == 0) return at + strlen(long_ones[i]);
  }
  return at + 1;
}

static const char *scan(const char *at, enum token_kind *kind) {
  if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1]))) {
    *kind = TOKEN_NUMBER;
    return skip_number(at);
  }
  if (*at == '"' || *at == '\'') {
    *kind = TOKEN_QUOTED;
    return skip_quoted(at);
  }
  *kind = is_word_character(*at) ? TOKEN_WORD : TOKEN_PUNCTUATOR;
  if (*kind == TOKEN_PUNCTUATOR) return skip_punctuator(at);
  while (is_word_character(*at)) {
    at++;
  }
  return at;
}

// The preprocessor leaves line markers, as in `# 12 "file"`, and pragmas.
static const char *read_directive(const char *at, struct token *place, struct token_list *list) {
  const char *end = at + strcspn(at, "\n");
  size_t length = (size_t)(end - at);
  const char *quote = memchr(at, '"', length);
  if (at[1] == ' ' && is_digit(at[2]) && quote) {
    place->line = (int)strtol(at + 2, NULL, 10) - 1;
    place->file = quote + 1;
    place->file_length = (int)(skip_quoted(quote) - quote) - 2;
  } else if (memmem(at, length, "FP_CONTRACT", 11) && memmem(at, length, "OFF", 3)) {
    list->forbids_contraction = true;
  }
  return end;
}

anydev_status tokens_split(const char *text, struct token_list *list) {
  struct token token = {TOKEN_END, 0, "", "", 0, 1};
  buffer_append(&list->storage, &token, sizeof token);
  for (const char *at = text; *at;) {
    if (strchr(" \t\r\n\f\v", *at)) {
      token.line += *at++ == '\n';
    } else if (*at == '#' && (at == text || at[-1] == '\n')) {
      at = read_directive(at, &token, list);
    } else {
      token.text = at;
      at = scan(at, &token.kind);
      token.length = (int)(at - token.text);
      buffer_append(&list->storage, &token, sizeof token);
    }
  }
  token = (struct token){TOKEN_END, 0, "", token.file, token.file_length, token.line};
  buffer_append(&list->storage, &token, sizeof token);
  return buffer_status(&list->storage);
}
