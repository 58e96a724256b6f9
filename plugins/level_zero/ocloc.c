// OpenCL C to SPIR-V with Intel's libocloc, which only the program in ocloc_helper/ ever loads.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/library.h"
#include "common/process.h"
#include "common/words.h"
#include "level_zero/level_zero.h"

#define HELPER "anydev-ocloc"
#define ADVICE "install libocloc (Debian's intel-opencl-icd), or name it with the key compiler"

// ---- The helper

struct job {
  const char *library;
  const struct buffer *source; // NULL to find the library
  const char *options, *model, *stand_in;
};

static anydev_status run_in(struct workspace *workspace, const struct job *job,
                            struct buffer *product) {
  anydev_status (*own_function)(struct workspace *, const struct job *, struct buffer *) = run_in;
  char helper[PATH_MAX + sizeof "/" HELPER];
  if (!library_folder(&own_function, helper)) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "cannot find the plugin's folder, which has " HELPER);
  }
  stpcpy(helper + strlen(helper), "/" HELPER);
  core->watch(helper);
  char product_path[PATH_MAX];
  char source_path[PATH_MAX];
  if (job->source) TRY(workspace_write(workspace, "source", job->source->data, job->source->size));
  const char *arguments[] = {helper,
                             job->library,
                             workspace_path(workspace, "product", product_path),
                             job->source ? workspace_path(workspace, "source", source_path) : NULL,
                             job->options,
                             job->model,
                             job->stand_in,
                             NULL};
  return workspace_run(workspace, arguments, "product", product);
}

static anydev_status run(const struct job *job, struct buffer *product) {
  struct workspace workspace;
  TRY(workspace_create(&workspace));
  anydev_status status = run_in(&workspace, job, product);
  workspace_remove(&workspace);
  return status;
}

// ---- Finding the library

void ocloc_find(const anydev_plugin_host *host, char path[OCLOC_PATH_SIZE]) {
  const char *name = config_file_name(host, "compiler", "libocloc.so");
  if (strchr(name, '/')) core->watch(name);
  struct buffer found = {0};
  bool is_found = run(&(struct job){.library = name}, &found) == ANYDEV_OK;
  snprintf(path, OCLOC_PATH_SIZE, "%s",
           is_found && found.size < OCLOC_PATH_SIZE ? buffer_text(&found) : "");
  buffer_free(&found);
  if (path[0]) core->watch(path);
}

void ocloc_remark(const char *path) {
  if (path[0]) {
    core->remark("compiler", path, NULL);
  } else {
    core->remark("compiler", HELPER " could not load it, so kernels must be SPIR-V", ADVICE);
  }
}

static anydev_status require_library(const anydev_plugin_device *device) {
  if (device->compiler[0]) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_UNSUPPORTED, "no compiler for OpenCL C; give SPIR-V, or " ADVICE);
}

anydev_status ocloc_report_identity(const anydev_plugin_device *device,
                                    anydev_plugin_report_binary report, void *context) {
  TRY(require_library(device));
  return report_file_identity(device->compiler, report, context);
}

// ---- Options

// Intel's compiler takes quotes only after an option's name, and none inside a value. A macro whose
// value has one is defined in the source instead.
static void add_option(char *word, struct buffer *options, struct buffer *macros) {
  for (char *at = word; (at = strpbrk(at, "\r\n"));) {
    *at = ' ';
  }
  int name_length = (int)strcspn(word, "=");
  if (strncmp(word, "-D", 2) == 0 && word[name_length] && strchr(word, '"')) {
    buffer_print(macros, "#define %.*s %s \n#line 1\n", name_length - 2, word + 2,
                 word + name_length + 1);
  } else if (!strpbrk(word, WORD_BLANKS)) {
    buffer_print(options, " %s", word);
  } else {
    int head = word[0] == '-' ? 2 : 0;
    buffer_print(options, " %.*s\"%s\"", head, word, word + head);
  }
}

static anydev_status translate_options(const char *text, struct buffer *options,
                                       struct buffer *macros) {
  char *word = malloc(strlen(text) + 1);
  if (!word) return fail_no_memory();
  while (*(text += strspn(text, WORD_BLANKS))) {
    size_t length = read_word(&text, word);
    if (length == 2 && word[0] == '-' && (word[1] == 'D' || word[1] == 'I')) {
      text += strspn(text, WORD_BLANKS);
      length += read_word(&text, word + length);
    }
    word[length] = '\0';
    add_option(word, options, macros);
  }
  free(word);
  return buffer_status(options);
}

// ---- Compiling

static anydev_status compile(const anydev_plugin_device *device, const struct buffer *text,
                             const struct buffer *options, struct buffer *spirv) {
  TRY(buffer_status(text));
  // The model decides only which extensions the source may use. For one that ocloc does not know,
  // such as a newer GPU, one that agrees about double will do.
  char model[16];
  snprintf(model, sizeof model, "0x%x", device->properties.deviceId);
  return run(&(struct job){device->compiler, text, buffer_text(options), model,
                           device->has_fp64 ? "pvc" : "dg2"},
             spirv);
}

anydev_status ocloc_compile(const anydev_plugin_device *device, const anydev_plugin_source *source,
                            struct buffer *options, struct buffer *spirv) {
  TRY(require_library(device));
  struct buffer text = {0};
  buffer_print(options, "-cl-kernel-arg-info");
  anydev_status status = translate_options(source->options, options, &text);
  buffer_append(&text, source->data, source->size);
  if (status == ANYDEV_OK) status = compile(device, &text, options, spirv);
  buffer_free(&text);
  return status;
}
