#include "core/program/cache/directives.h"

#include <stdlib.h>
#include <string.h>

#include "base/words.h"
#include "core/common/error.h"
#include "core/program/cache/comments.h"

#define BLANKS " \t\f\v"

static anydev_status fail_unsure(const char *what, const char *text) {
  struct slice line = {text, strcspn(text, "\r\n")};
  return fail(ANYDEV_ERROR_UNSUPPORTED, "it has %s: %.*s", what, SLICE_ARGS(line));
}

// The trigraphs for # and \, which some compilers read and others do not, even in a comment.
static const char *const trigraphs[] = {"?\?=", "?\?/", NULL};
static const char *const outside_inputs[] = {
    "__DATE__", "__TIME__", "__TIMESTAMP__", "__has_include", "__has_embed", ".incbin", NULL};

static anydev_status check_words(const char *text, const char *const *words) {
  for (; *words; words++) {
    if (strstr(text, *words)) return fail_unsure("a word that no key can cover", *words);
  }
  return ANYDEV_OK;
}

// ---- Source text

// Compilers allow blanks between the backslash and the end of its line.
static void join_continued_lines(char *text) {
  char *kept = text;
  while (*text) {
    char *end = *text == '\\' ? text + 1 + strspn(text + 1, BLANKS) : NULL;
    if (end && (*end == '\n' || *end == '\r')) {
      text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
    } else {
      *kept++ = *text++;
    }
  }
  *kept = '\0';
}

static const char *skip_blanks_and_comments(const char *at) {
  for (;;) {
    at += strspn(at, BLANKS);
    const char *end = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
    if (!end) return at;
    at = end + 2;
  }
}

static bool reads_a_file(const char *word, size_t length) {
  static const char *const directives[] = {"include", "include_next", "import", "embed"};
  for (size_t i = 0; i < COUNT_OF(directives); i++) {
    if (strlen(directives[i]) == length && memcmp(word, directives[i], length) == 0) return true;
  }
  return false;
}

static anydev_status read_directive(const char *after_hash, directive_visitor visit,
                                    void *context) {
  const char *word = skip_blanks_and_comments(after_hash);
  size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz_");
  if (!reads_a_file(word, length)) return ANYDEV_OK;
  const char *open = skip_blanks_and_comments(word + length);
  if (*open != '"' && *open != '<') return fail_unsure("a computed include", word);
  // Some read <a  b> and <a/**/b> as tokens, and so look for "a b".
  const char *ends = *open == '"' ? "\"\\\r\n" : ">\\\r\n*'\"" BLANKS;
  const char *close = open + 1 + strcspn(open + 1, ends);
  if (*close != ends[0]) return fail_unsure("an include that compilers may read differently", word);
  return visit(context, slice_between(open + 1, close));
}

anydev_status directives_find_includes(char *text, directive_visitor visit, void *context) {
  join_continued_lines(text);
  TRY(check_words(text, trigraphs));
  comments_blank(text);
  TRY(check_words(text, outside_inputs));
  for (const char *at = text; (at = strpbrk(at, "#%")); at++) {
    if (at[0] == '#') TRY(read_directive(at + 1, visit, context));
    if (at[0] == '%' && at[1] == ':') TRY(read_directive(at + 2, visit, context));
  }
  return ANYDEV_OK;
}

// ---- Options

// These name files, change the search in other ways, or pass on options that might.
static bool hides_inputs(const char *word) {
  static const char *const prefixes[] = {
      "-i",    "--i",      "--pre-include",  "--sysroot", "--embed",  "@",         "-optf",
      "-Wp,",  "-Xclang",  "-Xpreprocessor", "-B",        "-F",       "-fplugin",  "-fmodule",
      "--pch", "-use-pch", "--use-pch",      "-pch",      "--config", "--options", "-fprofile",
  };
  for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
    if (text_starts_with(word, prefixes[i])) return true;
  }
  return false;
}

// NULL if `word` is another option.
static const char *take_folder(const char *word, char **rest) {
  if (strcmp(word, "-I") == 0 || strcmp(word, "--include-path") == 0) {
    const char *next = cut_word(rest);
    return next ? next : "";
  }
  if (text_starts_with(word, "-I")) return word + strlen("-I");
  return text_starts_with(word, "--include-path=") ? word + strlen("--include-path=") : NULL;
}

static anydev_status read_options(char *rest, directive_visitor visit, void *context) {
  for (const char *word; (word = cut_word(&rest));) {
    const char *folder = take_folder(word, &rest);
    if (!folder && hides_inputs(word)) return fail_unsure("an option that may read files", word);
    if (!folder) continue;
    if (strpbrk(folder, "\\'\"") || strchr("=-$", folder[0])) {
      return fail_unsure("an include folder that compilers may read differently", folder);
    }
    TRY(visit(context, slice_of(folder)));
  }
  return ANYDEV_OK;
}

anydev_status directives_find_folders(const char *options, directive_visitor visit, void *context) {
  TRY(check_words(options, trigraphs));
  TRY(check_words(options, outside_inputs));
  if (strpbrk(options, "\f\v"))
    return fail_unsure("a blank that only some compilers split at", options);
  char *copy = strdup(options);
  anydev_status status = copy ? read_options(copy, visit, context) : fail_no_memory();
  free(copy);
  return status;
}
