// Include folders, which a driver is given by an alias if it cannot take their names.
#include <errno.h>
#include <string.h>

#include "base/os/path_alias.h"
#include "base/words.h"
#include "plugins/opencl/opencl.h"

static anydev_status add_by_alias(struct opencl_options *options, const char *path) {
  struct os_folder_alias alias;
  if (!buffer_reserve(&options->aliases, sizeof alias)) return fail_no_memory();
  int error = os_folder_alias_create(&alias, path);
  // Compilers pass over a folder that they cannot search.
  if (error == ENOENT || error == ENOTDIR || error == EACCES) return ANYDEV_OK;
  if (error) return fail(ANYDEV_ERROR_BUILD, "cannot open %s: %s", path, strerror(error));
  buffer_append(&options->aliases, &alias, sizeof alias);
  options_add_word(&options->common, "-I ", alias.path);
  return ANYDEV_OK;
}

anydev_status include_folder_add(struct build_options *common, const char *path) {
  // OpenCL allows quotes around a folder with spaces, but neither PoCL 3 nor NVIDIA's driver does.
  if (strpbrk(path, WORD_BLANKS "\"'\\"))
    return add_by_alias((struct opencl_options *)common, path);
  options_add_word(common, "-I ", path);
  return ANYDEV_OK;
}

void include_folders_end(struct opencl_options *options) {
  BUFFER_FOR_EACH (struct os_folder_alias, alias, &options->aliases) {
    os_folder_alias_end(alias);
  }
  buffer_free(&options->aliases);
}
