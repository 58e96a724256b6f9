#include "plugins/opencl/tokens.h"

#include <string.h>

#define BLANKS " \t\f\v"
#define LINE_ENDS "\r\n"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

// False at a backslash with blanks after it, which only some compilers take for a continued line.
static bool join_lines(char *text) {
  char *to = text;
  for (const char *at = text; *at;) {
    const char *after = *at == '\\' ? at + 1 + strspn(at + 1, BLANKS) : at;
    if (after == at || !strspn(after, LINE_ENDS)) {
      *to++ = *at++;
      continue;
    }
    if (after > at + 1 || text_starts_with(after, "\n\r")) return false;
    at = after + (text_starts_with(after, "\r\n") ? 2 : 1);
  }
  *to = '\0';
  return true;
}

static bool has_trigraph(const char *text) {
  for (const char *at = text; (at = strstr(at, "??")); at++) {
    if (at[2] && strchr("=/'()!<>-", at[2])) return true;
  }
  return false;
}

// These give NULL for what has no end.

static const char *skip_space(const char *at) {
  for (at += strspn(at, BLANKS); text_starts_with(at, "/*"); at += strspn(at, BLANKS)) {
    at = strstr(at + 2, "*/");
    if (!at) return NULL;
    at += 2;
  }
  return text_starts_with(at, "//") ? at + strcspn(at, LINE_ENDS) : at;
}

static const char *skip_literal(const char *quote) {
  const char *at = quote + 1;
  while (*at != *quote && !strchr(LINE_ENDS, *at)) {
    at += at[0] == '\\' && at[1] ? 2 : 1;
  }
  return *at == *quote ? at + 1 : NULL;
}

// The rest of such a directive is prose, in which only some compilers look for a comment.
static const char *skip_message(const char *after_hash) {
  const char *word = skip_space(after_hash);
  if (!word || (!text_starts_with(word, "error") && !text_starts_with(word, "warning")))
    return word;
  size_t length = strcspn(word, LINE_ENDS);
  return memmem(word, length, "/*", 2) ? NULL : word + length;
}

// Digraphs, universal character names, and what is no part of C.
static bool is_exotic(const char *at) {
  return *at < ' ' || *at > '~' || strchr("\\$@`", *at) || text_starts_with(at, "%:") ||
         text_starts_with(at, "<%") || text_starts_with(at, "%>");
}

static void add(struct buffer *tokens, struct slice token) {
  buffer_append(tokens, &token, sizeof token);
}

// Returns the end of the line.
static const char *read_line(const char *at, struct buffer *tokens) {
  at = skip_space(at);
  bool is_directive = at && *at == '#';
  if (is_directive) {
    add(tokens, slice_of("#"));
    at = skip_message(at + 1);
  }
  while (at && (at = skip_space(at)) && !strchr(LINE_ENDS, *at)) {
    if (is_exotic(at) || (*at == '#' && !is_directive)) return NULL;
    size_t length = strspn(at, WORD_CHARACTERS);
    if (!length) length = text_starts_with(at, "##") ? 2 : 1;
    if (*at != '#' || length == 2) add(tokens, (struct slice){at, length});
    at = *at == '"' || *at == '\'' ? skip_literal(at) : at + length;
  }
  if (is_directive) add(tokens, slice_of("\n"));
  return at;
}

bool tokens_read(char *text, struct buffer *tokens) {
  if (has_trigraph(text) || !join_lines(text)) return false;
  const char *at = text;
  while (at && *at) {
    at = read_line(at + strspn(at, LINE_ENDS), tokens);
  }
  return at && !tokens->failed;
}
