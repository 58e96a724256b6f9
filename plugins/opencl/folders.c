// Include folders that a driver cannot take by name, and is given by a descriptor instead.
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/words.h"
#include "plugins/common/host.h"
#include "plugins/opencl/opencl.h"

static anydev_status add_by_number(struct opencl_options *options, const char *path) {
  int descriptor = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  // Compilers pass over a folder that they cannot search.
  if (descriptor < 0 && (errno == ENOENT || errno == ENOTDIR || errno == EACCES)) return ANYDEV_OK;
  if (descriptor < 0) return fail(ANYDEV_ERROR_BUILD, "cannot open %s: %s", path, strerror(errno));
  buffer_append(&options->descriptors, &descriptor, sizeof descriptor);
  if (options->descriptors.failed) close(descriptor);
  options_add_word(&options->common, "-I /proc/self/fd/", "");
  buffer_print(&options->common.words, "%d", descriptor);
  return buffer_status(&options->descriptors);
}

anydev_status folders_add(struct build_options *common, const char *path) {
  struct opencl_options *options = (struct opencl_options *)common;
  // OpenCL allows quotes around a folder with spaces, but neither PoCL 3 nor NVIDIA's driver does.
  if (strpbrk(path, WORD_BLANKS "\"'\\")) return add_by_number(options, path);
  options_add_word(common, "-I ", path);
  return ANYDEV_OK;
}

void folders_close(struct opencl_options *options) {
  const int *descriptors = (void *)options->descriptors.data;
  for (size_t i = 0; i < options->descriptors.size / sizeof *descriptors; i++) {
    close(descriptors[i]);
  }
  buffer_free(&options->descriptors);
}
