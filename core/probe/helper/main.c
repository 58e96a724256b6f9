// anydev-probe: reads one request from the library, and answers it.
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/text.h"
#include "core/config/config.h"
#include "core/probe/helper/helper.h"
#include "core/probe/request.h"

enum { MAX_REQUEST_BYTES = 64 << 20, MOST_FILES_TO_CLOSE = 4096 };

// The application's files are no business of a driver, or of any process that a driver leaves.
static void close_inherited_files(void) {
#ifdef SYS_close_range
  if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) == 0) return;
#endif
  for (int file = STDERR_FILENO + 1; file < MOST_FILES_TO_CLOSE; file++) {
    close(file);
  }
}

int main(void) {
  struct stat channel;
  if (fstat(CHANNEL, &channel) != 0 || !S_ISSOCK(channel.st_mode)) {
    fputs("anydev-probe is run by libanydev. To see what it finds, run: anydev doctor\n", stderr);
    return 2;
  }
  close_inherited_files();
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

  static struct buffer bytes;
  static struct section section;
  static struct buffer answer;
  struct request request;
  if (os_read_open_file(CHANNEL, MAX_REQUEST_BYTES, &bytes) == 0 &&
      request_get(buffer_slice(&bytes), &section, &request) && supervise(&request, &answer)) {
    send(CHANNEL, answer.data, answer.size, MSG_NOSIGNAL);
  }
  shutdown(CHANNEL, SHUT_WR);
  _exit(answer.size ? EXIT_SUCCESS : EXIT_FAILURE);
}
