#include "support/printed.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

void expect_printed(const struct fixture *fixture, anydev_kernel *kernel, size_t count,
                    const anydev_arg *args, size_t arg_count, const char *expected) {
  FILE *file = tmpfile();
  EXPECT(file);

  // Nothing in this part may end the case, since the standard output must be put back.
  fflush(stdout);
  int saved = dup(STDOUT_FILENO);
  dup2(fileno(file), STDOUT_FILENO);
  anydev_range range = anydev_range_1d(count);
  anydev_status status = anydev_launch(fixture->queue, kernel, &range, args, arg_count);
  if (status == ANYDEV_OK) status = anydev_queue_sync(fixture->queue);
  fflush(stdout);
  dup2(saved, STDOUT_FILENO);
  close(saved);

  char output[1024];
  rewind(file);
  output[fread(output, 1, sizeof output - 1, file)] = '\0';
  fclose(file);
  EXPECT_OK(status);
  if (strcmp(output, expected) != 0) end_case(FAILED, "it printed:\n%s", output);
}
