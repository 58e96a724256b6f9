#include "compiler/serve.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/library.h"
#include "base/os/memory.h"
#include "base/os/own_limits.h"
#include "base/os/supervisor.h"
#include "compiler/compile.h"
#include "formats/request.h"

enum { MAX_INCLUDES_BYTES = 8 << 20 };

enum ending { UNEXPECTED, COMPILED, REFUSED, OUT_OF_STACK, OUT_OF_MEMORY, TOO_LARGE };

// What the worker has made so far. It is in shared memory, which outlasts a crash, and is read only
// once the worker has ended.
static struct results {
  enum ending ending;
  uint64_t memory_bytes;
  size_t log_size, includes_size, bundle_size;
  char log[COMPILER_MAX_LOG_BYTES];
  char includes[MAX_INCLUDES_BYTES];
  char bundle[COMPILER_MAX_BUNDLE_BYTES];
} * results;

// ---- The worker

static _Noreturn void end(enum ending ending) {
  results->ending = ending;
  _Exit(EXIT_SUCCESS);
}

static void give_up(void) {
  end(REFUSED);
}

static void run_out_of_stack(void) {
  end(OUT_OF_STACK);
}

// A full log keeps its start, and its end, where the error that follows many warnings is.
static void print(const char *text, size_t size) {
  enum { HALF = COMPILER_MAX_LOG_BYTES / 2, QUARTER = HALF / 2 };
  static const char gap[] = "\n[...]\n";
  for (size_t i = 0; i < size; i++) {
    if (results->log_size == sizeof results->log) {
      memcpy(results->log + HALF, results->log + HALF + QUARTER, QUARTER);
      memcpy(results->log + HALF, gap, strlen(gap));
      results->log_size -= QUARTER;
    }
    results->log[results->log_size++] = (char)(text[i] ? text[i] : ' ');
  }
}

static void note_include(const char *path) {
  size_t size = strlen(path) + 1;
  if (size > sizeof results->includes - results->includes_size) end(TOO_LARGE);
  memcpy(results->includes + results->includes_size, path, size);
  results->includes_size += size;
}

static void compile(void *context) {
  const struct compiler_request *request = context;
  const char **targets = compiler_split_targets(request->targets);
  if (!targets) end(OUT_OF_MEMORY);
  results->memory_bytes = os_limit_memory(request->memory_bytes);
  os_limit_stack(COMPILER_STACK_BYTES, run_out_of_stack);
  struct compile_job job = {.path = request->path[0] ? request->path : NULL,
                            .source = slice_of(request->source),
                            .options = request->options,
                            .targets = targets,
                            .own_folder = os_own_folder() ? os_own_folder() : "",
                            .note_include = note_include,
                            .print = print,
                            .give_up = give_up};
  struct buffer bundle = {0};
  compile_bundle(&job, &bundle);
  if (bundle.failed) end(OUT_OF_MEMORY);
  if (bundle.size > sizeof results->bundle) end(TOO_LARGE);
  memcpy(results->bundle, bundle.data, bundle.size);
  results->bundle_size = bundle.size;
  end(COMPILED);
}

// ---- The supervisor

// These are the last words of the C++ library and of LLVM.
static bool ran_out_of_memory(const struct supervision *run) {
  return results->ending == OUT_OF_MEMORY || strstr(run->printed, "std::bad_alloc") ||
         strstr(run->printed, "out of memory");
}

static void explain_ending(const struct supervision *run, struct buffer *log) {
  if (results->ending == COMPILED || results->ending == REFUSED) return;
  if (log->size && log->data[log->size - 1] != '\n') buffer_print(log, "\n");
  if (results->ending == OUT_OF_STACK) {
    buffer_print(log, OUT_OF_STACK_MESSAGE);
  } else if (results->ending == TOO_LARGE) {
    buffer_print(log, "error: the compiled program is larger than the limit of %d MiB\n",
                 COMPILER_MAX_BUNDLE_BYTES >> 20);
  } else if (ran_out_of_memory(run)) {
    buffer_print(log,
                 "error: the compiler ran out of memory; its limit is %" PRIu64
                 " MiB (compile_memory_mib)\n",
                 results->memory_bytes >> 20);
  } else {
    const char *key = run->state == WORKER_RUNNING ? " (compile_timeout_ms)" : "";
    buffer_print(log, "error: the compiler %s%s\n%s", run->fate, key, run->printed);
  }
}

static struct compiler_answer supervise(struct compiler_request *request, struct buffer *log) {
  results = os_map_for_children(sizeof *results);
  struct supervision run = {compile, request, "", .timeout_ms = request->timeout_ms};
  if (!results || !supervisor_run(&run)) {
    return (struct compiler_answer){
        .log = "error: the compiler could not start its worker, for want of memory or processes\n"};
  }
  buffer_append(log, results->log, results->log_size);
  explain_ending(&run, log);
  return (struct compiler_answer){buffer_text(log),
                                  {results->includes, results->includes_size},
                                  {results->bundle, results->bundle_size}};
}

void serve_request(void) {
  static struct buffer input;
  static struct buffer log;
  static struct buffer output;
  struct compiler_request request;
  struct compiler_answer answer = {.log = "error: the compiler is of another version of anydev\n"};
  if (supervisor_read(COMPILER_MAX_MESSAGE_BYTES, &input) == 0 &&
      compiler_request_get(buffer_slice(&input), &request)) {
    answer = supervise(&request, &log);
  }
  compiler_answer_put(&output, &answer);
  supervisor_answer_and_exit(buffer_slice(&output));
}
