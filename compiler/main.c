// anydev-compiler. With no arguments it serves the library. The other modes are for building anydev
// and for working on the compiler: they run in one process, with no limits, as a debugger likes.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/depfile.h"
#include "base/os/file.h"
#include "base/os/library.h"
#include "base/os/supervisor.h"
#include "compiler/compile.h"
#include "compiler/serve.h"
#include "formats/bundle.h"
#include "formats/request.h"

static const char usage[] =
    "anydev-compiler is run by libanydev. To compile a file, run: anydev compile\n"
    "For work on anydev itself, it takes one of:\n"
    "  --code INPUT OUTPUT TARGET OPTIONS        writes one target's code, not in a bundle\n"
    "  --builtins INPUT OUTPUT DEPFILE OPTIONS   writes the bitcode of built-in functions\n";

static struct buffer rule;

static void check(int error, const char *path) {
  if (!error) return;
  fprintf(stderr, "anydev-compiler: %s: %s\n", path, strerror(error));
  exit(EXIT_FAILURE);
}

static void write_whole(const char *path, struct slice contents) {
  check(os_write_file(path, contents.start, contents.length), path);
}

static void note_include(const char *path) {
  depfile_add(&rule, path);
}

static void print(const char *text, size_t size) {
  fwrite(text, 1, size, stderr);
}

static void give_up(void) {
  _Exit(EXIT_FAILURE);
}

static struct compile_job read_job(const char *input, const char *output, const char *options) {
  static struct buffer source;
  check(os_read_file(input, COMPILER_MAX_SOURCE_BYTES, &source), input);
  depfile_begin(&rule, output);
  depfile_add(&rule, input);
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
  if (bitcode.failed || rule.failed) return EXIT_FAILURE;
  write_whole(depfile, buffer_slice(&rule));
  write_whole(output, buffer_slice(&bitcode));
  return EXIT_SUCCESS;
}

int main(int count, char **words) {
  if (count == 1 && supervisor_begin()) serve_request();
  if (count == 6 && strcmp(words[1], "--code") == 0) {
    return write_code(read_job(words[2], words[3], words[5]), words[3], words[4]);
  }
  if (count == 6 && strcmp(words[1], "--builtins") == 0) {
    return write_builtins(read_job(words[2], words[3], words[5]), words[3], words[4]);
  }
  fputs(usage, stderr);
  return 2;
}
