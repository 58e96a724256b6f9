// Level Zero takes no source, so OpenCL C goes through Intel's offline compiler to SPIR-V.
#include <stdio.h>
#include <string.h>

#include "common/library.h"
#include "level_zero/level_zero.h"

enum { MAX_LOG_BYTES = 64 << 10, INVALID_DEVICE = -33 };

// Its header, ocloc_api.h, is C++.
struct ocloc {
  int (*invoke)(unsigned argument_count, const char **arguments, uint32_t source_count,
                const uint8_t **sources, const uint64_t *source_sizes, const char **source_names,
                uint32_t header_count, const uint8_t **headers, const uint64_t *header_sizes,
                const char **header_names, uint32_t *output_count, uint8_t ***outputs,
                uint64_t **output_sizes, char ***output_names);
  int (*free_output)(uint32_t *count, uint8_t ***outputs, uint64_t **sizes, char ***names);
};

struct outputs {
  uint32_t count;
  uint8_t **data;
  uint64_t *sizes;
  char **names;
};

static anydev_status load(const anydev_plugin_host *host, struct ocloc *ocloc) {
  static const struct symbol symbols[] = {
      {"oclocInvoke", offsetof(struct ocloc, invoke), true},
      {"oclocFreeOutput", offsetof(struct ocloc, free_output), true},
  };
  anydev_status status = library_load(
      config_file_name(host, "compiler", "libocloc.so"),
      "compiler for OpenCL C; give SPIR-V, or install libocloc (Debian's intel-opencl-icd)",
      symbols, COUNT_OF(symbols), ocloc);
  return status == ANYDEV_OK ? ANYDEV_OK : ANYDEV_ERROR_UNSUPPORTED;
}

bool ocloc_is_present(const anydev_plugin_host *host) {
  return load(host, &(struct ocloc){NULL, NULL}) == ANYDEV_OK;
}

void ocloc_remark(const anydev_plugin_host *host) {
  if (ocloc_is_present(host)) {
    core->remark("compiler", config_file_name(host, "compiler", "libocloc.so"), NULL);
  } else {
    core->remark("compiler", "not found, so kernels must be SPIR-V",
                 "install libocloc (Debian's intel-opencl-icd), or name it with the key compiler");
  }
}

anydev_status ocloc_report_identity(const anydev_plugin_host *host,
                                    anydev_plugin_report_binary report, void *context) {
  struct ocloc ocloc;
  TRY(load(host, &ocloc));
  return report_library_identity(&ocloc.invoke, report, context);
}

// By its ending, since the stem of a name varies with the device. `count` if there is none.
static uint32_t find_output(const struct outputs *outputs, const char *ending) {
  uint32_t i = 0;
  for (; i < outputs->count; i++) {
    const char *dot = strrchr(outputs->names[i], '.');
    if (dot && strcmp(dot, ending) == 0) break;
  }
  return i;
}

static anydev_status collect(const struct outputs *outputs, int result, struct buffer *spirv) {
  uint32_t module = find_output(outputs, ".spv");
  if (result == 0 && module < outputs->count) {
    buffer_append(spirv, outputs->data[module], outputs->sizes[module]);
    return buffer_status(spirv);
  }
  uint32_t log = find_output(outputs, ".log");
  if (log == outputs->count) return fail(ANYDEV_ERROR_BUILD, "ocloc failed with code %d", result);
  int length = outputs->sizes[log] < MAX_LOG_BYTES ? (int)outputs->sizes[log] : MAX_LOG_BYTES;
  return fail(ANYDEV_ERROR_BUILD, "the build failed:\n%.*s", length, (char *)outputs->data[log]);
}

static int invoke(const struct ocloc *ocloc, const anydev_plugin_source *source, const char *model,
                  const char *options, struct outputs *outputs) {
  const char *name = "source.cl";
  const char *arguments[] = {"ocloc",   "-q",  "-spv_only", "-file", name,
                             "-device", model, "-options",  options};
  const uint8_t *text = source->data;
  uint64_t size = source->size + 1;
  // It swaps signal handlers and keeps global state while it runs.
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  int result =
      ocloc->invoke(COUNT_OF(arguments), arguments, 1, &text, &size, &name, 0, NULL, NULL, NULL,
                    &outputs->count, &outputs->data, &outputs->sizes, &outputs->names);
  pthread_mutex_unlock(&lock);
  return result;
}

static void discard(const struct ocloc *ocloc, struct outputs *outputs) {
  if (outputs->data)
    ocloc->free_output(&outputs->count, &outputs->data, &outputs->sizes, &outputs->names);
  *outputs = (struct outputs){0, NULL, NULL, NULL};
}

anydev_status ocloc_compile(const anydev_plugin_device *device, const anydev_plugin_source *source,
                            struct buffer *spirv) {
  struct ocloc ocloc;
  TRY(load(device->host, &ocloc));
  struct buffer options = {0};
  buffer_print(&options, "-cl-kernel-arg-info %s", source->options);
  TRY(buffer_status(&options));
  // The model decides only which extensions the source may use. For one that ocloc does not know,
  // such as a newer GPU, one that agrees about double will do.
  char model[16];
  snprintf(model, sizeof model, "0x%x", device->properties.deviceId);
  struct outputs outputs = {0, NULL, NULL, NULL};
  int result = invoke(&ocloc, source, model, options.data, &outputs);
  if (result == INVALID_DEVICE) {
    discard(&ocloc, &outputs);
    result = invoke(&ocloc, source, device->has_fp64 ? "pvc" : "dg2", options.data, &outputs);
  }
  anydev_status status = collect(&outputs, result, spirv);
  discard(&ocloc, &outputs);
  buffer_free(&options);
  return status;
}
