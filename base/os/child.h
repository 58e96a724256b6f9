// Running a program on some input and collecting its output, without a trace in the application: no
// fork, no signal handler, and afterwards no child or descriptor. It works whatever the application
// does about SIGCHLD, so the program's exit status is not to be had.
#pragma once

#include "base/wire.h"

enum { MAX_CHILDREN = 64 };

struct child {
  uint64_t deadline_ns; // by os_now_ns; the caller sets this and the next
  size_t max_output;
  struct buffer output; // the caller frees its data
  bool was_late;
  int process, channel;
};

// The program has a socket as its standard input, and writes its output there too. It must read all
// of its input first. Returns 0 or an errno value.
int child_start(struct child *child, const char *path, char *const *variables, struct slice input);

// Waits until one of up to MAX_CHILDREN has ended, or has been killed for passing a limit, and
// returns its position.
size_t child_wait_any(struct child *const *children, size_t count);
