// Serving the library. The helper is then two processes: a worker compiles, and a supervisor says
// how that ended, which the application could not learn for itself if it ignores SIGCHLD.
#pragma once

// Reads one request, and answers it. Call it once supervisor_begin has succeeded.
_Noreturn void serve_request(void);
