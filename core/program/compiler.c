#include "core/program/compiler.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "base/os/child.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/standard_files.h"
#include "base/os/thread.h"
#include "core/common/error.h"

// The compiler keeps the deadline; ours is for one that is itself stuck.
enum { GRACE_MS = 3000 };

anydev_status compiler_check(const struct compiler_settings *settings, size_t source_size) {
  if (settings->problem) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "OpenCL C needs anydev's compiler, and %s %s; %s",
                settings->path[0] ? settings->path : "that", settings->problem, settings->advice);
  }
  if (source_size <= COMPILER_MAX_SOURCE_BYTES) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BUILD,
              "the source has %zu bytes, and is larger than the limit of %d MiB", source_size,
              COMPILER_MAX_SOURCE_BYTES >> 20);
}

// Returns 0 or an errno value. The compiler gets no variables: a sanitizer or an allocator in
// LD_PRELOAD would take more than its limit of memory.
static int run_to_end(const char *path, struct slice message, struct child *helper) {
  int cancellation = os_hold_cancellation();
  standard_files_reserve();
  int error = child_start(helper, path, (char *[]){NULL}, message);
  standard_files_release();
  if (!error) child_wait_any(&helper, 1);
  os_restore_cancellation(cancellation);
  return helper->output.failed ? ENOMEM : error;
}

static anydev_status read_answer(const struct compiler_settings *settings,
                                 const struct child *helper, struct compiler_answer *answer) {
  if (helper->was_late) {
    return fail(ANYDEV_ERROR_BUILD,
                "the compiler %s timed out after %" PRIu64 " ms (compile_timeout_ms)",
                settings->path, settings->timeout_ms);
  }
  if (!compiler_answer_get(buffer_slice(&helper->output), answer)) {
    return fail(
        ANYDEV_ERROR_BUILD,
        "the compiler %s gave no answer: it crashed, was killed, or is not the " COMPILER_FILE_NAME
        " of this version",
        settings->path);
  }
  if (answer->bundle.length) return ANYDEV_OK;
  struct slice log = slice_trim(slice_of(answer->log));
  return fail(ANYDEV_ERROR_BUILD, "the build failed:\n%.*s", (int)log.length, log.start);
}

anydev_status compiler_run(const struct compiler_settings *settings,
                           struct compiler_request request, struct buffer *storage,
                           struct compiler_answer *answer) {
  request.timeout_ms = settings->timeout_ms;
  request.memory_bytes = settings->memory_bytes;
  struct buffer message = {0};
  compiler_request_put(&message, &request);
  struct child helper = {
      .deadline_ns = os_now_ns() + (request.timeout_ms + GRACE_MS) * OS_NS_PER_MS,
      .max_output = COMPILER_MAX_MESSAGE_BYTES};
  int error = message.failed ? ENOMEM : run_to_end(settings->path, buffer_slice(&message), &helper);
  buffer_free(&message);
  *storage = helper.output;
  if (error == ENOMEM) return fail_no_memory();
  if (!error) return read_answer(settings, &helper, answer);
  return fail(ANYDEV_ERROR_BUILD, "cannot start the compiler %s: %s", settings->path,
              strerror(error));
}

// Unlike the other times of a file, this one survives a copy into a container's image.
static uint64_t identify_file(const char *path) {
  struct os_file_state file = {0};
  os_examine_file(path, &file);
  uint64_t facts[] = {file.size, file.modified_ns};
  return hash_bytes(facts, sizeof facts);
}

void compiler_describe(const struct compiler_settings *settings, struct buffer *identity) {
  char path[PATH_MAX];
  wire_put_string(identity, settings->path);
  if (!os_resolve_path(settings->path, path)) {
    identity->failed |= errno == ENOMEM;
    return;
  }
  uint64_t sum = identify_file(path); // in whatever order the folder lists its files
  *strrchr(path, '/') = '\0';
  struct os_folder folder;
  os_folder_open(&folder, path);
  for (const char *name; (name = os_folder_next(&folder));) {
    char library[PATH_MAX];
    if (!text_starts_with(name, COMPILER_LIBRARY_PREFIX)) continue;
    if (os_print_path(library, "%s/%s", path, name)) sum += identify_file(library);
  }
  os_folder_close(&folder);
  wire_put_number(identity, sum);
}
