// Serving the library. The helper is then two processes: a worker compiles, and a supervisor says
// how that ended, which the application could not learn for itself if it ignores SIGCHLD.
#pragma once

#define OUT_OF_STACK_MESSAGE \
  "error: the source nests so deeply that the compiler ran out of stack\n"

// Reads one request, and answers it. Call it once supervisor_begin has succeeded.
_Noreturn void serve_request(void);
