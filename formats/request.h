// What the core asks of the compiler, and what that answers. The two may come from different
// packages, so each message has a version.
#pragma once

#include "base/buffer.h"

#define COMPILER_FILE_NAME "anydev-compiler"
#define COMPILER_LIBRARY_PREFIX "anydev-builtins-" // of the files that it needs beside it

#define COMPILER_MAX_SOURCE_BYTES (8 << 20) // with the files that it includes
#define COMPILER_MAX_BUNDLE_BYTES (128 << 20)
#define COMPILER_STACK_BYTES (64 << 20)
#define COMPILER_MAX_LOG_BYTES (32 << 10)
#define COMPILER_MAX_MESSAGE_BYTES (COMPILER_MAX_BUNDLE_BYTES + (16 << 20))

struct compiler_request {
  const char *path; // of the source, or ""
  const char *source;
  const char *options;
  const char *targets; // their names with blanks or commas between, or "" for all
  uint64_t timeout_ms, memory_bytes;
};

struct compiler_answer {
  const char *log;
  struct slice includes; // paths, each with its NUL
  struct slice bundle;   // empty if the build failed, and then the log says why
};

// Each `put` fills an empty buffer. Each `get` points into the message, and returns false if that
// is cut short or of another version.
void compiler_request_put(struct buffer *message, const struct compiler_request *request);
bool compiler_request_get(struct slice message, struct compiler_request *request);
void compiler_answer_put(struct buffer *message, const struct compiler_answer *answer);
bool compiler_answer_get(struct slice message, struct compiler_answer *answer);

// The names in a request's `targets`, and then NULL, in one block to free. NULL without memory.
const char **compiler_split_targets(const char *list);
