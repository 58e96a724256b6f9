// OpenCL C to SPIR-V with Intel's libocloc, which only the program in ocloc_helper/ ever loads.
#include <stdio.h>

#include "plugins/common/library.h"
#include "plugins/common/options.h"
#include "plugins/common/workspace.h"
#include "plugins/level_zero/level_zero.h"

#define HELPER "anydev-ocloc"
#define ADVICE "install libocloc (Debian's intel-opencl-icd), or name it with the key compiler"

// ---- The helper

struct job {
  const char *library;
  const struct buffer *source; // NULL to find the library
  const char *options, *model, *default_model;
};

static anydev_status run_in(struct temp_folder *workspace, const struct job *job,
                            struct buffer *product) {
  char helper[PATH_MAX];
  if (!os_own_folder() || !os_print_path(helper, "%s/" HELPER, os_own_folder())) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "cannot find the plugin's folder, which has " HELPER);
  }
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
                             job->default_model,
                             NULL};
  return workspace_run(workspace, arguments, "product", product);
}

static anydev_status run(const struct job *job, struct buffer *product) {
  struct temp_folder workspace;
  TRY(workspace_create(&workspace));
  anydev_status status = run_in(&workspace, job, product);
  temp_folder_remove(&workspace);
  return status;
}

// ---- Finding the library

void ocloc_find(const anydev_plugin_host *host, char path[OCLOC_PATH_SIZE]) {
  const char *name = config_file_name(host, "compiler", "libocloc.so");
  library_watch(name);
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

// Intel's compiler takes quotes only straight after an option's name.
static anydev_status add_folder(struct build_options *options, const char *path) {
  options_add_word(options, "-I", path);
  return ANYDEV_OK;
}

anydev_status ocloc_compile(const anydev_plugin_device *device, const anydev_plugin_source *source,
                            struct buffer *words, struct buffer *spirv) {
  TRY(require_library(device));
  struct build_options options = {.add_folder = add_folder};
  options_add_word(&options, "", "-cl-kernel-arg-info");
  anydev_status status = options_translate(source->options, &options);
  buffer_append(&options.definitions, source->data, source->size);
  buffer_print(words, "%s", buffer_text(&options.words));
  if (status == ANYDEV_OK) status = buffer_status(words);
  if (status == ANYDEV_OK) status = compile(device, &options.definitions, words, spirv);
  options_free(&options);
  return status;
}
