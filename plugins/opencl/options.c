// Build options mean what they do on every other backend. Each driver has its own idea of blanks
// and quotes, and some crash on what they cannot split, so they are given as few of either as can
// be.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/words.h"
#include "opencl/opencl.h"

#define AWKWARD WORD_BLANKS "\"\\"

static void add_word(struct build_options *options, const char *prefix, const char *word) {
  const char *quote = strchr(word, ' ') ? "\"" : "";
  buffer_print(&options->words, "%s%s%s%s%s", options->words.size ? " " : "", prefix, quote, word,
               quote);
}

// Once one definition has moved into the source, the rest follow it, so that the last still wins.
static void add_definition(struct build_options *options, char *definition) {
  if (!options->definitions.size && !strpbrk(definition, AWKWARD "'")) {
    add_word(options, "-D", definition);
    return;
  }
  for (char *at = definition; (at = strpbrk(at, "\r\n"));) {
    *at = ' ';
  }
  const char *name = strsep(&definition, "=");
  // The comment keeps a final backslash from joining two lines.
  buffer_print(&options->definitions, "#define %s %s /**/\n", name, definition ? definition : "1");
}

static anydev_status add_folder_by_number(struct build_options *options, const char *path) {
  int descriptor = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  // Compilers pass over a folder that they cannot search.
  if (descriptor < 0 && (errno == ENOENT || errno == ENOTDIR || errno == EACCES)) return ANYDEV_OK;
  if (descriptor < 0) return fail(ANYDEV_ERROR_BUILD, "cannot open %s: %s", path, strerror(errno));
  buffer_append(&options->descriptors, &descriptor, sizeof descriptor);
  if (options->descriptors.failed) close(descriptor);
  add_word(options, "-I /proc/self/fd/", "");
  buffer_print(&options->words, "%d", descriptor);
  return buffer_status(&options->descriptors);
}

static anydev_status add_folder(const anydev_plugin_device *device, struct build_options *options,
                                const char *path) {
  // OpenCL allows quotes around a folder with spaces, but PoCL 3 takes them for part of its name.
  if (strpbrk(path, device->is_pocl ? AWKWARD : "\t\r\n\"\\")) {
    return add_folder_by_number(options, path);
  }
  add_word(options, "-I ", *path ? path : ".");
  return ANYDEV_OK;
}

// Returns false at the end of the text.
static bool take_word(const char **text, char *word) {
  *text += strspn(*text, WORD_BLANKS);
  if (!**text) return false;
  word[read_word(text, word)] = '\0';
  return true;
}

static anydev_status add_all(const anydev_plugin_device *device, const char *text, char *word,
                             struct build_options *options) {
  bool may_be_value = false; // of one of the driver's own options
  while (take_word(&text, word)) {
    bool is_option = word[0] == '-';
    if (!is_option && word[0] != '@' && !may_be_value) {
      return fail(ANYDEV_ERROR_BUILD,
                  "\"%s\" is not a build option; put quotes around a value that has blanks", word);
    }
    char letter = word[is_option];
    bool is_ours = is_option && (letter == 'D' || letter == 'I');
    may_be_value = is_option && !is_ours;
    if (!is_ours) {
      add_word(options, "", word);
      continue;
    }
    char *value = word + 2;
    if (!*value && !take_word(&text, value)) {
      return fail(ANYDEV_ERROR_BUILD, "the option -%c needs a value", letter);
    }
    if (letter == 'D') add_definition(options, value);
    if (letter == 'I') TRY(add_folder(device, options, value));
  }
  TRY(buffer_status(&options->definitions));
  return buffer_status(&options->words);
}

anydev_status options_translate(const anydev_plugin_device *device, const char *text,
                                struct build_options *options) {
  char *word = malloc(strlen(text) + 1);
  if (!word) return fail_no_memory();
  anydev_status status = add_all(device, text, word, options);
  free(word);
  return status;
}

void options_free(struct build_options *options) {
  const int *descriptors = (void *)options->descriptors.data;
  for (size_t i = 0; i < options->descriptors.size / sizeof *descriptors; i++) {
    close(descriptors[i]);
  }
  buffer_free(&options->descriptors);
  buffer_free(&options->definitions);
  buffer_free(&options->words);
}
