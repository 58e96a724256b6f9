// anydev-compiler. With no arguments it serves the library. The other modes are for builds and for
// work on the compiler: they run in one process, with no deadline, as a debugger likes.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/depfile.h"
#include "base/os/file.h"
#include "base/os/library.h"
#include "base/os/own_limits.h"
#include "base/os/supervisor.h"
#include "base/words.h"
#include "compiler/compile.h"
#include "compiler/embedding.h"
#include "compiler/serve.h"
#include "formats/bundle.h"
#include "formats/request.h"

static const char usage[] =
    "anydev-compiler is run by libanydev. To compile a file, run: anydev compile\n"
    "For anydev's CMake files, and for work on the compiler, it takes one of:\n"
    "  --embed INPUT OUTPUT DEPFILE NAME TARGETS [OPTION...]   writes a bundle as C\n"
    "  --code INPUT OUTPUT TARGET OPTIONS                      writes one target's bare code\n"
    "  --builtins INPUT OUTPUT DEPFILE OPTIONS                 writes built-ins as bitcode\n";

static struct buffer rule;

static void check(int error, const char *path) {
  if (!error) return;
  fprintf(stderr, "anydev-compiler: %s: %s\n", path, strerror(error));
  if (error == EFBIG) fprintf(stderr, "The limit is %d MiB.\n", COMPILER_MAX_SOURCE_BYTES >> 20);
  exit(EXIT_FAILURE);
}

static void write_whole(const char *path, struct slice contents) {
  check(os_replace_file(path, contents.start, contents.length), path);
}

// CMake would take a relative path from a folder of its own.
static void note_include(const char *path) {
  char *absolute = os_absolute_path(path);
  depfile_add(&rule, absolute ? absolute : path);
  free(absolute);
}

static void print(const char *text, size_t size) {
  fwrite(text, 1, size, stderr);
}

static void give_up(void) {
  _Exit(EXIT_FAILURE);
}

static void run_out_of_stack(void) {
  fputs(OUT_OF_STACK_MESSAGE, stderr);
  give_up();
}

static struct compile_job read_job(const char *input, const char *output, const char *options) {
  static struct buffer source;
  check(os_read_file(input, COMPILER_MAX_SOURCE_BYTES, &source), input);
  depfile_begin(&rule, output);
  note_include(input);
  return (struct compile_job){.path = input,
                              .source = buffer_slice(&source),
                              .options = options,
                              .own_folder = os_own_folder() ? os_own_folder() : "",
                              .note_include = note_include,
                              .print = print,
                              .give_up = give_up};
}

static int write_code(struct compile_job job, const char *output, const char *target) {
  static struct buffer file;
  job.targets = (const char *[]){target, NULL};
  compile_bundle(&job, &file);
  struct bundle bundle;
  if (bundle_open(buffer_slice(&file), &bundle)) return EXIT_FAILURE;
  write_whole(output, bundle_find_code(&bundle, target));
  return EXIT_SUCCESS;
}

static int write_builtins(struct compile_job job, const char *output, const char *depfile) {
  static struct buffer bitcode;
  job.targets = (const char *[]){NULL};
  compile_builtins(&job, &bitcode);
  if (bitcode.failed || rule.failed) check(ENOMEM, job.path);
  write_whole(depfile, buffer_slice(&rule));
  write_whole(output, buffer_slice(&bitcode));
  return EXIT_SUCCESS;
}

// `words` are those that follow --embed.
static int embed(char **words) {
  static struct buffer options;
  static struct buffer bundle;
  static struct buffer text;
  for (char **option = words + 5; *option; option++) {
    put_word(&options, *option);
  }
  struct compile_job job = read_job(words[0], words[1], buffer_text(&options));
  job.targets = compiler_split_targets(words[4]);
  if (!job.targets || options.failed) check(ENOMEM, job.path);
  compile_bundle(&job, &bundle);
  write_embedding(words[3], buffer_slice(&bundle), &text);
  if (bundle.failed || text.failed || rule.failed) check(ENOMEM, job.path);
  write_whole(words[2], buffer_slice(&rule));
  write_whole(words[1], buffer_slice(&text));
  return EXIT_SUCCESS;
}

int main(int count, char **words) {
  if (count == 1 && supervisor_begin()) serve_request();
  os_limit_stack(COMPILER_STACK_BYTES, run_out_of_stack);
  if (count >= 7 && strcmp(words[1], "--embed") == 0) return embed(words + 2);
  if (count == 6 && strcmp(words[1], "--code") == 0) {
    return write_code(read_job(words[2], words[3], words[5]), words[3], words[4]);
  }
  if (count == 6 && strcmp(words[1], "--builtins") == 0) {
    return write_builtins(read_job(words[2], words[3], words[5]), words[3], words[4]);
  }
  fputs(usage, stderr);
  return 2;
}
