// Stands in for anydev's compiler, and runs that only once for each request, since a sweep builds
// one program hundreds of times. The answers are kept in the working directory.
#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/os/child.h"
#include "base/os/file.h"
#include "base/os/supervisor.h"
#include "formats/request.h"

int main(void) {
  struct buffer request = {0};
  if (!supervisor_begin() || supervisor_read(COMPILER_MAX_MESSAGE_BYTES, &request) != 0) abort();
  char path[PATH_MAX];
  os_print_path(path, "answer-%" PRIx64, hash_bytes(request.data, request.size));
  struct child real = {.deadline_ns = UINT64_MAX, .max_output = COMPILER_MAX_MESSAGE_BYTES};
  if (os_read_file(path, real.max_output, &real.output) != 0) {
    if (child_start(&real, COMPILER, (char *[]){NULL}, buffer_slice(&request)) != 0) abort();
    child_wait_any(&(struct child *){&real}, 1);
    os_replace_file(path, real.output.data, real.output.size);
  }
  supervisor_answer_and_exit(buffer_slice(&real.output));
}
