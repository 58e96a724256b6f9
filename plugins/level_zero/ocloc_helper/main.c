// anydev-ocloc: calls Intel's libocloc for the Level Zero plugin. The library installs signal
// handlers and can crash, so it stays out of the application.
//
//   anydev-ocloc LIBRARY PRODUCT                               writes the library's path
//   anydev-ocloc LIBRARY PRODUCT SOURCE OPTIONS MODEL DEFAULT  writes SPIR-V
//
// DEFAULT is the model of GPU to compile for if the library does not know MODEL.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/file.h"
#include "base/os/library.h"

enum { LIBRARY = 1, PRODUCT, SOURCE, OPTIONS, MODEL, DEFAULT, ARGUMENT_COUNT };
enum { INVALID_DEVICE = -33 };

// From ocloc_api.h, which distributions do not ship.
typedef int (*ocloc_invoke)(unsigned argc, const char **argv, uint32_t source_count,
                            const uint8_t **sources, const uint64_t *source_sizes,
                            const char **source_names, uint32_t header_count,
                            const uint8_t **headers, const uint64_t *header_sizes,
                            const char **header_names, uint32_t *output_count, uint8_t ***outputs,
                            uint64_t **output_sizes, char ***output_names);

struct outputs {
  int result;
  uint32_t count;
  uint8_t **data;
  uint64_t *sizes;
  char **names;
};

// It skips the library's destructors, which could only spoil a finished job.
static _Noreturn void finish(int status) {
  fflush(NULL);
  _Exit(status);
}

static void check(int error, const char *path) {
  if (!error) return;
  printf("%s: %s\n", path, strerror(error));
  finish(EXIT_FAILURE);
}

// The plugin may never learn how this process ended, so the product appears whole or not at all.
static _Noreturn void deliver(const char *product, const void *data, size_t size) {
  char draft[PATH_MAX];
  os_print_path(draft, "%s.draft", product);
  check(os_write_file(draft, data, size), draft);
  check(rename(draft, product) == 0 ? 0 : errno, product);
  finish(EXIT_SUCCESS);
}

static struct outputs compile(ocloc_invoke invoke, const struct buffer *source, const char *options,
                              const char *model) {
  const char *name = "source.cl";
  const uint8_t *text = (const uint8_t *)buffer_text(source);
  uint64_t size = source->size + 1;
  const char *arguments[] = {"ocloc",   "-q",  "-spv_only", "-file", name,
                             "-device", model, "-options",  options};
  struct outputs outputs = {0, 0, NULL, NULL, NULL};
  outputs.result = invoke(COUNT_OF(arguments), arguments, 1, &text, &size, &name, 0, NULL, NULL,
                          NULL, &outputs.count, &outputs.data, &outputs.sizes, &outputs.names);
  return outputs;
}

// The stem of an output's name varies with the device.
static _Noreturn void deliver_spirv(const char *product, const struct outputs *outputs) {
  for (uint32_t i = 0; i < outputs->count; i++) {
    if (outputs->result == 0 && text_ends_with(outputs->names[i], ".spv")) {
      deliver(product, outputs->data[i], outputs->sizes[i]);
    }
    if (text_ends_with(outputs->names[i], ".log")) {
      printf("%.*s\n", (int)outputs->sizes[i], (const char *)outputs->data[i]);
    }
  }
  printf("ocloc's result is %d\n", outputs->result);
  finish(EXIT_FAILURE);
}

int main(int argc, char **argv) {
  if (argc != SOURCE && argc != ARGUMENT_COUNT) {
    fputs("anydev-ocloc is run by anydev's Level Zero plugin\n", stderr);
    return 2;
  }
  const char *reason = "the library lacks oclocInvoke";
  void *library = os_library_open(argv[LIBRARY], &reason);
  os_function function = library ? os_library_function(library, "oclocInvoke") : NULL;
  if (!function) {
    puts(reason);
    finish(EXIT_FAILURE);
  }
  if (argc == SOURCE) {
    const char *found = os_library_path(function);
    char path[PATH_MAX];
    check(found && os_resolve_path(found, path) ? 0 : ENOENT, argv[LIBRARY]);
    deliver(argv[PRODUCT], path, strlen(path));
  }
  ocloc_invoke invoke = (ocloc_invoke)function;
  struct buffer source = {0};
  check(os_read_file(argv[SOURCE], SIZE_MAX, &source), argv[SOURCE]);
  struct outputs outputs = compile(invoke, &source, argv[OPTIONS], argv[MODEL]);
  if (outputs.result == INVALID_DEVICE)
    outputs = compile(invoke, &source, argv[OPTIONS], argv[DEFAULT]);
  deliver_spirv(argv[PRODUCT], &outputs);
}
