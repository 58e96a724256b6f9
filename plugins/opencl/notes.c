// Many drivers forget in a binary which parameters are const or constant, and launches must be
// checked and ordered as they were before. So the driver's bytes are followed by a name and its
// access letters for each kernel, each with a NUL, and then by the size of all those and a mark.
#include <string.h>

#include "plugins/common/host.h"
#include "plugins/opencl/opencl.h"

#define MARK "anydev.n"

struct footer {
  uint64_t size;
  char mark[sizeof MARK - 1];
};

void notes_append(struct buffer *binary, const anydev_plugin_kernel *kernels, size_t count) {
  size_t start = binary->size;
  for (size_t i = 0; i < count; i++) {
    buffer_append(binary, kernels[i].name, strlen(kernels[i].name) + 1);
    buffer_append(binary, kernels[i].access, strlen(kernels[i].access) + 1);
  }
  struct footer footer = {.size = binary->size - start};
  memcpy(footer.mark, MARK, sizeof footer.mark);
  buffer_append(binary, &footer, sizeof footer);
}

size_t notes_offset(const char *binary, size_t size) {
  struct footer footer;
  if (size <= sizeof footer) return size;
  size_t before = size - sizeof footer;
  memcpy(&footer, binary + before, sizeof footer);
  bool has_notes = memcmp(footer.mark, MARK, sizeof footer.mark) == 0 && footer.size < before;
  return has_notes ? before - (size_t)footer.size : size;
}

// NULL if no whole string is left.
static const char *take_string(const char **at, const char *end) {
  const char *string = *at;
  const char *nul = memchr(string, '\0', (size_t)(end - string));
  *at = nul ? nul + 1 : end;
  return nul ? string : NULL;
}

void notes_apply(const char *binary, size_t size, anydev_plugin_kernel *kernel) {
  const char *at = binary + notes_offset(binary, size);
  if (at == binary + size) return;
  const char *end = binary + size - sizeof(struct footer);
  for (const char *name; (name = take_string(&at, end));) {
    const char *access = take_string(&at, end);
    if (access && strcmp(name, kernel->name) == 0 && strlen(access) == strlen(kernel->access)) {
      memcpy(kernel->access, access, strlen(access));
    }
  }
}
