// The tokens of preprocessed OpenCL C, each with its place in the user's source.
#ifndef ANYDEV_CLC_TOKEN_H
#define ANYDEV_CLC_TOKEN_H

#include "common/buffer.h"

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_QUOTED, TOKEN_PUNCTUATOR };

// Points into the text that was split, which must outlive it.
struct token {
  enum token_kind kind;
  int length;
  const char *text;
  const char *file; // as it would stand between quotes
  int file_length;
  int line;
};

#define TOKEN_ARGS(token) (token)->length, (token)->text

// Fails with BUILD, as a compiler would.
#define fail_at(token, format, ...)                                                        \
  fail(ANYDEV_ERROR_BUILD, "%.*s:%d: error: " format, (token)->file_length, (token)->file, \
       (token)->line, __VA_ARGS__)

struct token_list {
  struct buffer storage; // of tokens, with a TOKEN_END before the first and after the last
  bool forbids_contraction;
};

// Fills in a zeroed list. Free its storage even if this fails.
anydev_status tokens_split(const char *text, struct token_list *list);

static inline const struct token *tokens_first(const struct token_list *list) {
  return (const struct token *)(const void *)list->storage.data + 1;
}

bool token_is(const struct token *token, const char *text);
bool tokens_equal(const struct token *left, const struct token *right);

// `words` has a space on both sides of each word.
bool token_is_among(const struct token *token, const char *words);

// From an opening bracket of any shape to its partner, or to the end.
const struct token *token_closing(const struct token *opening);

#endif
