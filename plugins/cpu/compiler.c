// Driving the system's C++ compiler: once to preprocess OpenCL C, and once to compile its
// translation.
#include <stdlib.h>
#include <string.h>

#include "cpu/cpu.h"
#include "cpu/machine.h"
#include "cpu/module.h"

static const char *const preprocess_options[] = {
    "-E", "-x", "c", "-std=gnu99", "-undef", "-nostdinc", "-w", NULL,
};

static const char *const compile_options[] = {
    "-x",
    "c++",
    "-std=c++17",
    "-O3",
    "-shared",
    "-fPIC",
    "-pipe",
    "-w",
    "-fvisibility=hidden",
    // What C allows, and what kernels take for granted.
    "-fpermissive",
    "-Wno-narrowing",
    "-fsigned-char",
    "-fno-strict-aliasing",
    // OpenCL has neither errno nor traps, and both stand in the way of vectorising.
    "-fno-math-errno",
    "-fno-trapping-math",
    // A module must not pull in libstdc++: some drivers fail beside the system's copy.
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-threadsafe-statics",
    "-Wl,--as-needed",
    "-Wl,-z,defs",
    NULL,
};

struct build {
  char compiler[PATH_MAX];
  struct workspace workspace;
  struct clc_options options;
  struct buffer text; // what the compiler is given next
  struct buffer preprocessed;
  struct clc_unit unit;
  struct buffer arguments; // pointers to the words of the next command
};

bool compiler_find(const anydev_plugin_host *host, char path[PATH_MAX]) {
  const char *chosen = config_file_name(host, "compiler", NULL);
  if (chosen) return find_program(chosen, path);
  return find_program("c++", path) || find_program("g++", path) || find_program("clang++", path);
}

static void add_argument(struct build *build, const char *word) {
  buffer_append(&build->arguments, &word, sizeof word);
}

static void add_arguments(struct build *build, const char *const *words) {
  while (*words) {
    add_argument(build, *words++);
  }
}

// Runs the compiler on `text`, with the arguments so far, and leaves both empty.
static anydev_status run(struct build *build, const char *input, const char *output,
                         struct buffer *product) {
  char input_path[PATH_MAX];
  char output_path[PATH_MAX];
  add_argument(build, workspace_path(&build->workspace, input, input_path));
  add_argument(build, "-o");
  add_argument(build, workspace_path(&build->workspace, output, output_path));
  add_argument(build, NULL);
  TRY(buffer_status(&build->arguments));
  TRY(buffer_status(&build->text));
  TRY(workspace_write(&build->workspace, input, build->text.data, build->text.size));
  TRY(workspace_run(&build->workspace, (void *)build->arguments.data, output, product));
  buffer_free(&build->arguments);
  buffer_free(&build->text);
  return ANYDEV_OK;
}

static anydev_status preprocess(struct build *build, const char *source) {
  buffer_print(&build->text, "%s#line 1 \"<source>\"\n%s\n", clc_predefined, source);
  add_argument(build, build->compiler);
  add_arguments(build, preprocess_options);
  if (build->options.relaxed_math) add_argument(build, "-D__FAST_RELAXED_MATH__");
  const char *word = build->options.preprocessor_words.data;
  for (size_t i = 0; i < build->options.preprocessor_word_count; i++, word += strlen(word) + 1) {
    add_argument(build, word);
  }
  return run(build, "source.cl", "source.i", &build->preprocessed);
}

static anydev_status compile(struct build *build, unsigned isa_level, struct buffer *library) {
  module_print(&build->unit, &build->text);
  add_argument(build, build->compiler);
  add_arguments(build, compile_options);
  add_arguments(build, machine_isa_options(isa_level));
  add_argument(build,
               build->unit.tokens.forbids_contraction ? "-ffp-contract=off" : "-ffp-contract=fast");
  return run(build, "module.cpp", "module.so", library);
}

static anydev_status run_steps(struct build *build, const anydev_plugin_source *source,
                               unsigned isa_level, struct buffer *library) {
  TRY(clc_options_parse(source->options, &build->options));
  TRY(preprocess(build, source->data));
  TRY(clc_unit_parse(&build->unit, buffer_text(&build->preprocessed), &build->options));
  return compile(build, isa_level, library);
}

static anydev_status fail_no_compiler(const anydev_plugin_host *host) {
  const char *chosen = config_file_name(host, "compiler", NULL);
  if (chosen) {
    return fail(ANYDEV_ERROR_UNSUPPORTED,
                "cannot build OpenCL C: the compiler \"%s\" named in [plugin %s] was not found",
                chosen, host->name);
  }
  return fail(
      ANYDEV_ERROR_UNSUPPORTED,
      "cannot build OpenCL C: no compiler (c++, g++ or clang++) is on PATH; install g++, or "
      "use ANYDEV_FORMAT_HOST or a saved binary");
}

anydev_status compiler_build(const anydev_plugin_host *host, const anydev_plugin_source *source,
                             unsigned isa_level, struct buffer *library) {
  struct build build = {0};
  if (!compiler_find(host, build.compiler)) return fail_no_compiler(host);
  TRY(workspace_create(&build.workspace));
  anydev_status status = run_steps(&build, source, isa_level, library);
  workspace_remove(&build.workspace);
  clc_options_free(&build.options);
  clc_unit_free(&build.unit);
  buffer_free(&build.text);
  buffer_free(&build.preprocessed);
  buffer_free(&build.arguments);
  return status;
}
