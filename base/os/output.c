#include "base/os/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int claim(struct output *output) {
  struct stat status;
  if (fstat(output->file, &status) != 0) return errno;
  if (!S_ISREG(status.st_mode)) return ESPIPE;
  output->id = (struct os_file_id){status.st_dev, status.st_ino};
  // Some network file systems have no locks, which is no reason to refuse.
  if (flock(output->file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return EBUSY;
  return ftruncate(output->file, 0) == 0 ? 0 : errno;
}

int output_open(struct output *output, const char *path) {
  // Opening a FIFO that has no reader would block for ever.
  int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
  if (file < 0) return errno == ENXIO ? ESPIPE : errno;
  // In the place of a closed standard stream, the file would get what the application prints.
  output->file = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  int error = output->file < 0 ? errno : claim(output);
  close(file);
  if (error && output->file >= 0) close(output->file);
  output->is_open = !error;
  return error;
}

// A daemon closes every descriptor, and the number then goes to a file of its own.
static bool is_still_ours(const struct output *output) {
  struct stat status;
  return output->is_open && fstat(output->file, &status) == 0 &&
         status.st_dev == output->id.volume && status.st_ino == output->id.number;
}

void output_close(struct output *output) {
  if (is_still_ours(output)) close(output->file);
  output->is_open = false;
}

int output_write(const struct output *output, uint64_t offset, const void *data, size_t size) {
  if (!is_still_ours(output)) return EBADF;
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur) return EFBIG;
  for (size_t done = 0; done < size;) {
    ssize_t count =
        pwrite(output->file, (const char *)data + done, size - done, (off_t)(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return count < 0 ? errno : ENOSPC;
    done += (size_t)count;
  }
  return 0;
}

int output_truncate(const struct output *output, uint64_t size) {
  if (!is_still_ours(output)) return EBADF;
  struct stat status;
  // Growing a file could raise SIGXFSZ.
  if (fstat(output->file, &status) == 0 && (uint64_t)status.st_size <= size) return 0;
  return ftruncate(output->file, (off_t)size) == 0 ? 0 : errno;
}
