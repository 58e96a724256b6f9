#include "plugins/cuda/nvrtc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/words.h"
#include "plugins/common/library.h"

anydev_status nvrtc_report_identity(const struct nvrtc *nvrtc, anydev_plugin_report_binary report,
                                    void *context) {
  int numbers[] = {nvrtc->major, nvrtc->minor, nvrtc->capability, nvrtc->target};
  TRY(report(context, numbers, sizeof numbers));
  return report_library_identity((os_function)nvrtc->nvrtcVersion, report, context);
}

// ---- Options

static void add_word(struct buffer *words, const char *word) {
  buffer_append(words, &word, sizeof word);
}

// Cuts up `text`, and adds a pointer to each word. NVRTC takes a value only in its option's word.
static void split_options(const struct nvrtc *nvrtc, char *text, const char *target,
                          struct buffer *words) {
  bool names_target = false;
  bool names_dialect = false;
  for (char *word; (word = cut_word(&text));) {
    names_target |= text_starts_with(word, "-arch") || text_starts_with(word, "--gpu-architecture");
    names_dialect |= text_starts_with(word, "-std") || text_starts_with(word, "--std");
    bool value_follows = strlen(word) == 2 && word[0] == '-' && strchr("DIU", word[1]);
    const char *value = value_follows ? cut_word(&text) : NULL;
    if (value) memmove(word + 2, value, strlen(value) + 1);
    add_word(words, word);
  }
  // Later releases assume C++17, and this one a dialect from before C++11.
  if (!names_dialect && nvrtc->major < 12) add_word(words, "--std=c++17");
  if (!names_target) add_word(words, target);
}

// ---- Compiling

static anydev_status fetch(nvrtc_program program, cu_result (*get_size)(nvrtc_program, size_t *),
                           cu_result (*get)(nvrtc_program, char *), struct buffer *output) {
  size_t size = 0;
  if (get_size(program, &size) != NVRTC_SUCCESS || size == 0) return ANYDEV_OK;
  char *room = buffer_extend(output, size);
  if (!room) return fail_no_memory();
  if (get(program, room) == NVRTC_SUCCESS) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BACKEND, "NVRTC did not hand over its output");
}

static anydev_status fail_with_log(const struct nvrtc *nvrtc, nvrtc_program program,
                                   cu_result result) {
  if (result == NVRTC_ERROR_OUT_OF_MEMORY) return fail_no_memory();
  struct buffer log = {0};
  anydev_status status =
      fetch(program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, &log);
  if (status == ANYDEV_OK) {
    status = fail(ANYDEV_ERROR_BUILD, "the build failed (NVRTC error %u):\n%s", result,
                  buffer_text(&log));
  }
  buffer_free(&log);
  return status;
}

static cu_result run(const struct nvrtc *nvrtc, nvrtc_program program, const char *options) {
  char target[32];
  snprintf(target, sizeof target, "-arch=%s_%d",
           nvrtc->target == nvrtc->capability ? "sm" : "compute", nvrtc->target);
  char *text = slice_copy(slice_of(options));
  if (!text) return NVRTC_ERROR_OUT_OF_MEMORY;
  struct buffer words = {0};
  split_options(nvrtc, text, target, &words);
  int count = (int)BUFFER_COUNT(&words, const char *);
  cu_result result =
      words.failed ? NVRTC_ERROR_OUT_OF_MEMORY
                   : nvrtc->nvrtcCompileProgram(program, count, BUFFER_ITEMS(&words, const char *));
  buffer_free(&words);
  free(text);
  return result;
}

anydev_status nvrtc_compile(const struct nvrtc *nvrtc, const char *source, const char *options,
                            struct buffer *ptx, struct buffer *cubin) {
  nvrtc_program program;
  cu_result result = nvrtc->nvrtcCreateProgram(&program, source, "source.cu", 0, NULL, NULL);
  if (result != NVRTC_SUCCESS) {
    return fail(ANYDEV_ERROR_BACKEND, "nvrtcCreateProgram failed with error %u", result);
  }
  result = run(nvrtc, program, options);
  anydev_status status =
      result == NVRTC_SUCCESS ? ANYDEV_OK : fail_with_log(nvrtc, program, result);
  if (status == ANYDEV_OK) status = fetch(program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX, ptx);
  if (status == ANYDEV_OK) {
    status = fetch(program, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN, cubin);
  }
  nvrtc->nvrtcDestroyProgram(&program);
  return status;
}
