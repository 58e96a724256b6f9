// What all the passes of a build use.
#include "plugins/common/clc/clc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// For a fuzzer, each object has a block of its own, so that ASan sees its bounds, and macros that
// multiply stop early.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { BLOCK_BYTES = 1, MAX_ARENA_MIB = 16, NAME_BUCKETS = 1 << 10 };
#else
enum { BLOCK_BYTES = 256 << 10, MAX_ARENA_MIB = 1024, NAME_BUCKETS = 1 << 14 };
#endif

struct arena_block {
  struct arena_block *next;
  size_t used, size;
  _Alignas(16) char bytes[];
};

static _Noreturn void escape(struct clc *clc, anydev_status status) {
  clc->status = status;
  longjmp(clc->escape, 1);
}

void clc_fail(struct clc *clc, const struct token *token, const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  if (!token) escape(clc, fail(ANYDEV_ERROR_BUILD, "%s", message));
  escape(clc, fail(ANYDEV_ERROR_BUILD, "%s:%d: error: %s", token->file, token->line, message));
}

void clc_fail_no_memory(struct clc *clc) {
  escape(clc, fail_no_memory());
}

void *clc_alloc(struct clc *clc, size_t size) {
  size = (size + 15) & ~(size_t)15;
  struct arena_block *block = clc->arena;
  if (!block || size > block->size - block->used) {
    size_t capacity = size > BLOCK_BYTES ? size : BLOCK_BYTES;
    clc->arena_bytes += capacity;
    if (clc->arena_bytes >> 20 >= MAX_ARENA_MIB) {
      clc_fail(clc, NULL, "the source is too large once expanded: it needs %d MiB", MAX_ARENA_MIB);
    }
    block = calloc(1, sizeof *block + capacity);
    if (!block) clc_fail_no_memory(clc);
    *block = (struct arena_block){clc->arena, 0, capacity};
    clc->arena = block;
  }
  block->used += size;
  return block->bytes + block->used - size;
}

void clc_free_arena(struct clc *clc) {
  for (struct arena_block *block = clc->arena, *next; block; block = next) {
    next = block->next;
    free(block);
  }
}

const char *clc_format(struct clc *clc, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *text = clc_alloc(clc, size);
  va_start(arguments, format);
  vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return text;
}

struct name *clc_name(struct clc *clc, const char *text, size_t length) {
  if (!clc->names) clc->names = clc_alloc(clc, NAME_BUCKETS * sizeof(struct name *));
  uint32_t hash = 0;
  for (size_t i = 0; i < length; i++) {
    hash = hash * 31 + (unsigned char)text[i];
  }
  struct name **link = &clc->names[hash % NAME_BUCKETS];
  while (*link && (strncmp((*link)->text, text, length) != 0 || (*link)->text[length])) {
    link = &(*link)->next;
  }
  if (*link) return *link;
  *link = clc_alloc(clc, sizeof **link + length + 1);
  memcpy((*link)->text, text, length);
  return *link;
}

struct name *clc_next_name(struct clc *clc, const char **words) {
  const char *word = *words + strspn(*words, " ");
  size_t length = strcspn(word, " ");
  *words = word + length;
  return length ? clc_name(clc, word, length) : NULL;
}

bool token_is(const struct token *token, const char *text) {
  return strcmp(token->name->text, text) == 0;
}

bool token_is_among(const struct token *token, const char *words) {
  return text_has_word(words, token->name->text);
}

void tokens_add(struct clc *clc, struct tokens *tokens, struct token token) {
  if (tokens->count == tokens->capacity) {
    tokens->capacity = tokens->capacity ? 2 * tokens->capacity : 4;
    struct token *grown = clc_alloc(clc, tokens->capacity * sizeof token);
    if (tokens->count) memcpy(grown, tokens->items, tokens->count * sizeof token);
    tokens->items = grown;
  }
  tokens->items[tokens->count++] = token;
}

void edit_before(struct clc *clc, struct token *token, const char *text) {
  token->before = token->before ? clc_format(clc, "%s %s", text, token->before) : text;
}

void edit_after(struct clc *clc, struct token *token, const char *text) {
  token->after = token->after ? clc_format(clc, "%s %s", token->after, text) : text;
}
