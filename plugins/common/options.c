#include "plugins/common/options.h"

#include <stdlib.h>
#include <string.h>

#include "base/words.h"

void options_add_word(struct build_options *options, const char *prefix, const char *word) {
  const char *quote = strchr(word, ' ') ? "\"" : "";
  buffer_print(&options->words, "%s%s%s%s%s", options->words.size ? " " : "", prefix, quote, word,
               quote);
}

// Once one definition has moved into the source, the rest follow it, so that the last still wins.
static void add_definition(struct build_options *options, char *definition) {
  if (!options->definitions.size && !strpbrk(definition, WORD_BLANKS "\"'\\")) {
    options_add_word(options, "-D", definition);
    return;
  }
  for (char *at = definition; (at = strpbrk(at, "\r\n"));) {
    *at = ' ';
  }
  const char *name = strsep(&definition, "=");
  // The comment keeps a final backslash from joining two lines.
  buffer_print(&options->definitions, "#define %s %s /**/\n", name, definition ? definition : "1");
}

static anydev_status add_all(char *text, struct build_options *options) {
  bool may_be_value = false; // of one of the driver's own options
  for (char *word; (word = cut_word(&text));) {
    bool is_option = word[0] == '-';
    if (!is_option && word[0] != '@' && !may_be_value) {
      return fail(ANYDEV_ERROR_BUILD,
                  "\"%s\" is not a build option; put quotes around a value that has blanks", word);
    }
    char letter = word[is_option];
    bool is_ours = is_option && (letter == 'D' || letter == 'I');
    may_be_value = is_option && !is_ours;
    if (!is_ours) {
      options_add_word(options, "", word);
      continue;
    }
    char *value = word[2] ? word + 2 : cut_word(&text);
    if (!value) return fail(ANYDEV_ERROR_BUILD, "the option -%c needs a value", letter);
    if (letter == 'D') add_definition(options, value);
    if (letter == 'I') TRY(options->add_folder(options, *value ? value : "."));
  }
  if (options->definitions.size) buffer_print(&options->definitions, "#line 1\n");
  TRY(buffer_status(&options->definitions));
  return buffer_status(&options->words);
}

anydev_status options_translate(const char *text, struct build_options *options) {
  char *copy = slice_copy(slice_of(text));
  anydev_status status = copy ? add_all(copy, options) : fail_no_memory();
  free(copy);
  return status;
}

void options_free(struct build_options *options) {
  buffer_free(&options->definitions);
  buffer_free(&options->words);
}
