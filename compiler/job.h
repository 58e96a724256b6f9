// What the helper's main program asks of the compiler proper, and how that reports back.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "base/buffer.h"

struct compile_job {
  const char *path;           // of the source, for messages and for includes beside it; or NULL
  struct slice source;        // followed by a NUL
  const char *options;        // OpenCL's, as in "-DN=4 -cl-mad-enable"
  const char *const *targets; // ends with NULL; empty for all, the source included
  const char *own_folder;     // where the libraries of built-in functions are

  // Is told of each file that the source included.
  void (*note_include)(const char *path);

  // Is given the messages for the user, whole lines with their places, as they arise.
  void (*print)(const char *text, size_t size);

  // Ends the process, once the reason has been printed.
  void (*give_up)(void);
};

#ifdef __cplusplus
}
#endif
