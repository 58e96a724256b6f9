// This is no preprocessor. A kernel is taken to see whatever any line of the source mentions, in
// any branch of any condition. The exception is the inside of another function that returns void
// and whose name occurs once, since nothing can call that. Most kernels are such functions.
#include "plugins/opencl/sight.h"

#include <string.h>

#include "plugins/opencl/tokens.h"

enum { MAX_DEPTH = 256, MAX_NAME_SEARCHES = 256 };

struct function {
  struct slice name;
  unsigned sight;
};

struct reader {
  const struct slice *tokens;
  size_t count;
  char open[MAX_DEPTH]; // '(', '{', '?' for a condition and '#' for a directive
  size_t depth;
  size_t brackets;  // among those
  bool is_tangled;  // they do not nest, so a macro or a condition may move a function's end
  size_t directive; // the position of the current one's first word, or 0
  size_t name;      // that of the current function's, or 0
  unsigned sight;   // of that function
};

// ---- Words

static bool is_one_of(struct slice word, const char *const *patterns) {
  while (*patterns && !slice_matches(word, *patterns)) {
    patterns++;
  }
  return *patterns;
}

// Compilers keep their own ways to the hardware under such names.
static bool is_reserved(struct slice word) {
  static const char *const harmless[] = {
      "__attribute__", "__const*",     "__generic",    "__global",    "__inline*",
      "__kernel",      "__opencl_c_*", "__private",    "__read_only", "__read_write",
      "__restrict*",   "__volatile*",  "__write_only", NULL};
  if (word.start[0] != '_' || is_one_of(word, harmless)) return false;
  for (size_t i = 0; i < word.length; i++) {
    if (word.start[i] >= 'a') return true;
  }
  return false;
}

static bool reveals_groups(struct slice word) {
  static const char *const revealing[] = {
      "get_local_*", "get_group_*", "get_num_*", "get_enqueued_*", "get_sub_group_*",
      "get_max_sub_group_*", "get_global_offset", "get_global_linear_id", "get_work_dim", "local",
      "barrier", "work_group_*", "sub_group_*", "async_work_group_*",
      // Vendors' extensions
      "amd_*", "arm_*", "img_*", "intel_*", "qcom_*",
      // Ways to use a name without writing it
      "##", "asm", "alias", "ifunc", "weakref", NULL};
  return is_reserved(word) || is_one_of(word, revealing);
}

static bool has(const struct reader *reader, size_t position, const char *pattern) {
  return position < reader->count && slice_matches(reader->tokens[position], pattern);
}

// Anywhere else, the source may be declaring or replacing the built-in.
static bool is_in_expression(const struct reader *reader, size_t at) {
  if (!reader->directive) return memchr(reader->open, '{', reader->depth) != NULL;
  return has(reader, reader->directive, "define") && at > reader->directive + 1;
}

static unsigned sight_of_token(const struct reader *reader, size_t at) {
  if (at == reader->directive && (has(reader, at, "include*") || has(reader, at, "import"))) {
    return SEES_ANYTHING;
  }
  bool is_size = has(reader, at, "get_global_size");
  if (is_size || has(reader, at, "get_global_id")) {
    if (!is_in_expression(reader, at)) return SEES_ANYTHING;
    return is_size ? SEES_SIZE : 0;
  }
  return reveals_groups(reader->tokens[at]) ? SEES_ANYTHING : 0;
}

// ---- Nesting

static void push(struct reader *reader, char opener) {
  reader->is_tangled |= reader->depth == MAX_DEPTH;
  if (reader->is_tangled) return;
  reader->open[reader->depth++] = opener;
  reader->brackets += opener == '(' || opener == '{';
}

static void pop(struct reader *reader, char opener) {
  reader->is_tangled |= !reader->depth || reader->open[reader->depth - 1] != opener;
  if (reader->is_tangled) return;
  reader->depth--;
  reader->brackets -= opener == '(' || opener == '{';
}

static void follow_nesting(struct reader *reader, size_t at) {
  char token = reader->tokens[at].start[0];
  if (token == '(' || token == '{') push(reader, token);
  if (token == ')') pop(reader, '(');
  if (token == '}') pop(reader, '{');
  if (token == '\n') {
    pop(reader, '#');
    reader->directive = 0;
  }
  if (!has(reader, at, "#")) return;
  if (has(reader, at + 1, "el*") || has(reader, at + 1, "endif")) pop(reader, '?');
  if (has(reader, at + 1, "el*") || has(reader, at + 1, "if*")) push(reader, '?');
  push(reader, '#');
  reader->directive = at + 1;
}

// ---- Functions

static bool is_same(struct slice one, struct slice other) {
  return one.length == other.length && memcmp(one.start, other.start, one.length) == 0;
}

static bool is_unique(const struct reader *reader, size_t position) {
  for (size_t i = 0; i < reader->count; i++) {
    if (i != position && is_same(reader->tokens[i], reader->tokens[position])) return false;
  }
  return true;
}

static bool starts_parameters(const struct reader *reader, size_t at) {
  static const char *const no_names[] = {"_*",     "const",  "extern",   "inline",
                                         "kernel", "static", "volatile", NULL};
  return !reader->brackets && !reader->directive && at >= 2 && has(reader, at, "(") &&
         has(reader, at - 2, "void") && reader->tokens[at - 1].start[0] >= 'A' &&
         !is_one_of(reader->tokens[at - 1], no_names);
}

// At the token after which no bracket is open.
static void end_function(struct reader *reader, size_t at, struct source_sight *sight) {
  if (has(reader, at, ")") && has(reader, at + 1, "{")) return;
  struct function function = {reader->tokens[reader->name], reader->sight};
  bool may_search = BUFFER_COUNT(&sight->functions, struct function) < MAX_NAME_SEARCHES;
  if (has(reader, at, "}") &&
      (!function.sight || (may_search && is_unique(reader, reader->name)))) {
    buffer_append(&sight->functions, &function, sizeof function);
  } else {
    sight->shared |= function.sight;
  }
  reader->name = reader->sight = 0;
}

static void read_tokens(struct reader *reader, struct source_sight *sight) {
  unsigned anywhere = 0;
  for (size_t at = 0; at < reader->count; at++) {
    if (starts_parameters(reader, at)) reader->name = at - 1;
    follow_nesting(reader, at);
    unsigned seen = sight_of_token(reader, at);
    *(reader->name && !reader->directive ? &reader->sight : &sight->shared) |= seen;
    anywhere |= seen;
    if (reader->name && !reader->brackets) end_function(reader, at, sight);
  }
  if (reader->is_tangled || reader->depth) sight->shared = anywhere ? SEES_ANYTHING : 0;
}

// ---- Sources

// False for an option that may bring in more text, or change the language.
static bool add_definitions(const char *words, struct buffer *text) {
  static const char *const harmless[] = {"-cl-*", "-I*", "-w", "-Werror", NULL};
  for (struct slice rest = slice_of(words); rest.start;) {
    struct slice word = slice_split(&rest, ' ');
    if (!slice_matches(word, "-D*")) {
      if (word.length && (!is_one_of(word, harmless) || memmem(word.start, word.length, "++", 2)))
        return false;
      continue;
    }
    // A comment that one opens would not go on into the source.
    if (memmem(word.start, word.length, "/*", 2)) return false;
    buffer_print(text, "#define %.*s\n", (int)word.length - 2, word.start + 2);
  }
  return true;
}

void sight_read(const char *source, const struct build_options *options,
                struct source_sight *sight) {
  if (!add_definitions(buffer_text(&options->words), &sight->text)) return;
  buffer_print(&sight->text, "%s%s", buffer_text(&options->definitions), source);
  struct buffer tokens = {0};
  if (sight->text.data && !sight->text.failed && tokens_read(sight->text.data, &tokens)) {
    struct reader reader = {.tokens = BUFFER_ITEMS(&tokens, struct slice),
                            .count = BUFFER_COUNT(&tokens, struct slice)};
    read_tokens(&reader, sight);
    sight->is_known = !sight->functions.failed;
  }
  buffer_free(&tokens);
}

void sight_free(struct source_sight *sight) {
  buffer_free(&sight->text);
  buffer_free(&sight->functions);
}

// A compiler's own macros may rename a kernel, and it could then be any of the functions.
unsigned sight_of_kernel(const struct source_sight *sight, const char *name) {
  if (!sight->is_known) return SEES_ANYTHING;
  unsigned of_all = 0;
  BUFFER_FOR_EACH (const struct function, function, &sight->functions) {
    if (is_same(function->name, slice_of(name))) return sight->shared | function->sight;
    of_all |= function->sight;
  }
  return sight->shared | of_all;
}

bool sight_needs_true_size(const struct source_sight *sight) {
  bool is_needed = sight->shared == SEES_SIZE;
  BUFFER_FOR_EACH (const struct function, function, &sight->functions) {
    is_needed |= (sight->shared | function->sight) == SEES_SIZE;
  }
  return sight->is_known && is_needed;
}
