// anydev-ocloc: calls Intel's libocloc for the Level Zero plugin. The library installs signal
// handlers and can crash, so it stays out of the application.
//
//   anydev-ocloc LIBRARY PRODUCT                                writes the library's path
//   anydev-ocloc LIBRARY PRODUCT SOURCE OPTIONS MODEL STAND_IN  writes SPIR-V
//
// STAND_IN is the model of GPU to compile for if the library does not know MODEL.
#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LIBRARY = 1, PRODUCT, SOURCE, OPTIONS, MODEL, STAND_IN, ARGUMENT_COUNT };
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
  _exit(status);
}

static _Noreturn void fail_on(const char *path) {
  perror(path);
  finish(EXIT_FAILURE);
}

// The plugin may never learn how this process ended, so the product appears whole or not at all.
static _Noreturn void deliver(const char *product, const void *data, size_t size) {
  char draft[PATH_MAX + sizeof ".draft"];
  snprintf(draft, sizeof draft, "%s.draft", product);
  FILE *file = fopen(draft, "wb");
  if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0) fail_on(draft);
  if (rename(draft, product) != 0) fail_on(product);
  finish(EXIT_SUCCESS);
}

static const char *read_source(const char *path, uint64_t *size_with_nul) {
  FILE *file = fopen(path, "rb");
  long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  char *text = size >= 0 ? calloc((size_t)size + 1, 1) : NULL;
  if (!text || fseek(file, 0, SEEK_SET) != 0 ||
      fread(text, 1, (size_t)size, file) != (size_t)size) {
    fail_on(path);
  }
  fclose(file);
  *size_with_nul = (uint64_t)size + 1;
  return text;
}

static struct outputs compile(ocloc_invoke invoke, const char *text, uint64_t size,
                              const char *options, const char *model) {
  const char *name = "source.cl";
  const char *arguments[] = {"ocloc",   "-q",  "-spv_only", "-file", name,
                             "-device", model, "-options",  options};
  struct outputs outputs = {0, 0, NULL, NULL, NULL};
  outputs.result = invoke(sizeof arguments / sizeof *arguments, arguments, 1,
                          (const uint8_t **)&text, &size, &name, 0, NULL, NULL, NULL,
                          &outputs.count, &outputs.data, &outputs.sizes, &outputs.names);
  return outputs;
}

// The stem of an output's name varies with the device.
static bool has_ending(const char *name, const char *ending) {
  const char *dot = strrchr(name, '.');
  return dot && strcmp(dot, ending) == 0;
}

static _Noreturn void deliver_spirv(const char *product, const struct outputs *outputs) {
  for (uint32_t i = 0; i < outputs->count; i++) {
    if (outputs->result == 0 && has_ending(outputs->names[i], ".spv")) {
      deliver(product, outputs->data[i], outputs->sizes[i]);
    }
    if (has_ending(outputs->names[i], ".log")) {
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
  void *library = dlopen(argv[LIBRARY], RTLD_NOW);
  void *function = library ? dlsym(library, "oclocInvoke") : NULL;
  if (!function) {
    puts(dlerror());
    finish(EXIT_FAILURE);
  }
  if (argc == SOURCE) {
    Dl_info place;
    char path[PATH_MAX];
    if (!dladdr(function, &place) || !realpath(place.dli_fname, path)) fail_on(argv[LIBRARY]);
    deliver(argv[PRODUCT], path, strlen(path));
  }
  ocloc_invoke invoke;
  memcpy(&invoke, &function, sizeof invoke);
  uint64_t size;
  const char *text = read_source(argv[SOURCE], &size);
  struct outputs outputs = compile(invoke, text, size, argv[OPTIONS], argv[MODEL]);
  if (outputs.result == INVALID_DEVICE) {
    outputs = compile(invoke, text, size, argv[OPTIONS], argv[STAND_IN]);
  }
  deliver_spirv(argv[PRODUCT], &outputs);
}
