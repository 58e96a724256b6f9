#include "plugins/cuda/nvrtc.h"

#include <stdlib.h>
#include <string.h>

#include "base/words.h"
#include "plugins/common/host.h"
#include "plugins/common/library.h"

anydev_status nvrtc_report_identity(const struct nvrtc *nvrtc, anydev_plugin_report_binary report,
                                    void *context) {
  int numbers[] = {nvrtc->major, nvrtc->minor, nvrtc->capability, nvrtc->target};
  TRY(report(context, numbers, sizeof numbers));
  return report_library_identity(&nvrtc->nvrtcVersion, report, context);
}

// ---- Options, as NUL-terminated words in one buffer

// Returns the rest of the text.
static const char *append_word(const char *text, struct buffer *words) {
  const char *measured = text;
  read_word(&text, buffer_extend(words, read_word(&measured, NULL)));
  return text + strspn(text, WORD_BLANKS);
}

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static size_t split_options(const struct nvrtc *nvrtc, const char *text, struct buffer *words) {
  size_t count = 0;
  bool names_target = false;
  bool names_dialect = false;
  for (text += strspn(text, WORD_BLANKS); *text; count++) {
    size_t start = words->size;
    text = append_word(text, words);
    if (words->failed) return 0;
    const char *word = buffer_text(words) + start;
    names_target |= starts_with(word, "-arch") || starts_with(word, "--gpu-architecture");
    names_dialect |= starts_with(word, "-std") || starts_with(word, "--std");
    bool value_follows = strlen(word) == 2 && word[0] == '-' && strchr("DIU", word[1]);
    if (value_follows) text = append_word(text, words);
    buffer_append(words, "", 1);
  }
  // Later releases assume C++17, and this one a dialect from before C++11.
  if (!names_dialect && nvrtc->major < 12) {
    buffer_append(words, "--std=c++17", sizeof "--std=c++17");
    count++;
  }
  if (names_target) return count;
  buffer_print(words, "-arch=%s_%d", nvrtc->target == nvrtc->capability ? "sm" : "compute",
               nvrtc->target);
  return count + 1;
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

static anydev_status run(const struct nvrtc *nvrtc, nvrtc_program program,
                         const struct buffer *words, size_t count) {
  TRY(buffer_status(words));
  const char **list = calloc(count + 1, sizeof *list);
  if (!list) return fail_no_memory();
  const char *word = buffer_text(words);
  for (size_t i = 0; i < count; i++) {
    list[i] = word;
    word += strlen(word) + 1;
  }
  cu_result result = nvrtc->nvrtcCompileProgram(program, (int)count, list);
  free(list);
  return result == NVRTC_SUCCESS ? ANYDEV_OK : fail_with_log(nvrtc, program, result);
}

anydev_status nvrtc_compile(const struct nvrtc *nvrtc, const char *source, const char *options,
                            struct buffer *ptx, struct buffer *cubin) {
  nvrtc_program program;
  cu_result result = nvrtc->nvrtcCreateProgram(&program, source, "source.cu", 0, NULL, NULL);
  if (result != NVRTC_SUCCESS) {
    return fail(ANYDEV_ERROR_BACKEND, "nvrtcCreateProgram failed with error %u", result);
  }
  struct buffer words = {0};
  size_t count = split_options(nvrtc, options, &words);
  anydev_status status = run(nvrtc, program, &words, count);
  if (status == ANYDEV_OK) status = fetch(program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX, ptx);
  if (status == ANYDEV_OK) {
    status = fetch(program, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN, cubin);
  }
  buffer_free(&words);
  nvrtc->nvrtcDestroyProgram(&program);
  return status;
}
