// The kernels that PTX declares. The driver judges the text; this only reads declarations such as
//   .visible .entry scale(.param .u64 out, .param .align 8 .b8 pair[16]) .reqntid 64, 1, 1 {
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/cuda_code.h"
#include "plugins/cuda/image.h"

struct scanner {
  const char *rest;
  struct slice token; // empty at the end
};

static const char *skip_blanks_and_comments(const char *at) {
  for (;;) {
    at += strspn(at, " \t\r\n");
    if (strncmp(at, "//", 2) == 0) {
      at += strcspn(at, "\n");
    } else if (strncmp(at, "/*", 2) == 0) {
      const char *end = strstr(at + 2, "*/");
      at = end ? end + 2 : at + strlen(at);
    } else {
      return at;
    }
  }
}

static bool is_word_char(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%';
}

// A token is a word, perhaps with a dot before it, a string, or one other character.
static bool advance(struct scanner *scanner) {
  const char *start = skip_blanks_and_comments(scanner->rest);
  const char *end = start + (*start != '\0');
  if (*start == '"') {
    end += strcspn(end, "\"\n");
    end += *end == '"';
  } else if (*start == '.' || is_word_char(*start)) {
    while (is_word_char(*end)) {
      end++;
    }
  }
  *scanner = (struct scanner){end, {start, (size_t)(end - start)}};
  return end != start;
}

static bool is_at(const struct scanner *scanner, const char *text) {
  return scanner->token.length == strlen(text) &&
         memcmp(scanner->token.start, text, scanner->token.length) == 0;
}

static size_t next_number(struct scanner *scanner) {
  advance(scanner);
  return strtoul(scanner->token.start, NULL, 0);
}

// 4 for .u32, and 0 for a token that is no such type.
static size_t size_of_type(struct slice token) {
  if (token.length < 3 || token.start[0] != '.' || !strchr("bfsu", token.start[1])) return 0;
  return strtoul(token.start + 2, NULL, 10) / 8;
}

// From "(" to ")".
static anydev_status read_params(struct scanner *scanner, struct entry *entry) {
  size_t *size = NULL;
  while (advance(scanner) && !is_at(scanner, ")")) {
    if (is_at(scanner, ".param")) {
      if (entry->param_count == COUNT_OF(entry->param_sizes)) {
        return fail(ANYDEV_ERROR_BUILD, "kernel \"%s\" has more than %d parameters", entry->symbol,
                    ANYDEV_MAX_ARGS);
      }
      size = &entry->param_sizes[entry->param_count++];
      *size = sizeof(uint64_t); // of the types that name no width, such as .texref
    } else if (size && size_of_type(scanner->token)) {
      *size = size_of_type(scanner->token);
    } else if (size && is_at(scanner, "[")) {
      *size *= next_number(scanner);
    }
  }
  return ANYDEV_OK;
}

static void read_required_block(struct scanner *scanner, size_t block[3]) {
  block[0] = next_number(scanner);
  block[1] = block[2] = 1;
  for (int i = 1; i < 3 && *skip_blanks_and_comments(scanner->rest) == ','; i++) {
    advance(scanner);
    block[i] = next_number(scanner);
  }
}

static bool has_mark(const char *body) {
  const char *end = strstr(body, "\n}");
  return end &&
         memmem(body, (size_t)(end - body), CUDA_EARLY_START_MARK, strlen(CUDA_EARLY_START_MARK));
}

// From ".entry" to the body. A kernel may also be declared before it is defined, or be another
// module's.
static anydev_status read_entry(struct scanner *scanner, struct buffer *entries) {
  advance(scanner);
  struct entry *entry = entries_add(entries, scanner->token);
  if (!entry) return fail_no_memory();
  while (advance(scanner) && !is_at(scanner, ";") && !is_at(scanner, ".entry")) {
    if (is_at(scanner, "{")) {
      entry->is_marked = has_mark(scanner->rest);
      return ANYDEV_OK;
    }
    if (is_at(scanner, "(")) TRY(read_params(scanner, entry));
    if (is_at(scanner, ".reqntid")) read_required_block(scanner, entry->required_block);
    if (!is_at(scanner, ".pragma")) continue;
    while (advance(scanner) && !is_at(scanner, ";")) {
    }
  }
  free(entry->symbol);
  buffer_set_size(entries, entries->size - sizeof *entry);
  return ANYDEV_OK;
}

bool is_ptx(const char *text) {
  struct scanner scanner = {.rest = text};
  return advance(&scanner) && is_at(&scanner, ".version");
}

anydev_status ptx_read_entries(const char *text, struct buffer *entries) {
  for (struct scanner scanner = {.rest = text}; advance(&scanner);) {
    while (is_at(&scanner, ".entry")) {
      TRY(read_entry(&scanner, entries));
    }
  }
  return ANYDEV_OK;
}

void ptx_allow_early_starts(const char *text, struct buffer *changed) {
  const char *rest = strstr(text, ".address_size");
  if (!rest) return;
  buffer_print(changed, ".version 7.8\n.target sm_90\n");
  for (const char *mark; (mark = strstr(rest, CUDA_EARLY_START_MARK));) {
    buffer_append(changed, rest, (size_t)(mark - rest));
    rest = mark + strlen(CUDA_EARLY_START_MARK);
  }
  buffer_append(changed, rest, strlen(rest) + 1);
}
