#include "plugins/common/workspace.h"

#include <errno.h>
#include <string.h>

#define fail_exiting() fail(ANYDEV_ERROR_SHUTDOWN, "the process is exiting")

anydev_status workspace_create(struct temp_folder *workspace) {
  int error = temp_folder_create(workspace);
  if (!error) return ANYDEV_OK;
  if (error == ECANCELED) return fail_exiting();
  return fail(ANYDEV_ERROR_BACKEND,
              "no temporary folder is both writable and executable; set TMPDIR to one that is");
}

const char *workspace_path(const struct temp_folder *workspace, const char *name,
                           char path[PATH_MAX]) {
  os_print_path(path, "%s/%s", workspace->path, name);
  return path;
}

anydev_status workspace_write(const struct temp_folder *workspace, const char *name,
                              const void *data, size_t size) {
  char path[PATH_MAX];
  int error = os_write_file(workspace_path(workspace, name, path), data, size);
  if (!error) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BACKEND, "cannot write %s: %s", path, strerror(error));
}

static anydev_status fail_with_log(const char *program, const char *log_path, int ending) {
  struct buffer log = {0};
  os_read_file(log_path, SIZE_MAX, &log);
  if (ending < 0) buffer_print(&log, "killed by signal %d\n", -ending);
  anydev_status status =
      fail(ANYDEV_ERROR_BUILD, "%s failed:\n%.*s", program, MAX_LOG_BYTES, buffer_text(&log));
  buffer_free(&log);
  return status;
}

anydev_status workspace_run(struct temp_folder *workspace, const char *const *arguments,
                            const char *product, struct buffer *contents) {
  char log[PATH_MAX];
  int ending;
  int error = temp_folder_run(workspace, arguments, workspace_path(workspace, "log", log), &ending);
  if (error == ENOMEM) return fail_no_memory();
  if (error == ECANCELED) return fail_exiting();
  if (error)
    return fail(ANYDEV_ERROR_UNSUPPORTED, "cannot run %s: %s", arguments[0], strerror(error));
  if (ending != 0) return fail_with_log(arguments[0], log, ending);
  // The ending may be unknown, and then the product alone tells how it went.
  char path[PATH_MAX];
  error = os_read_file(workspace_path(workspace, product, path), SIZE_MAX, contents);
  if (error == ENOMEM) return fail_no_memory();
  return error ? fail_with_log(arguments[0], log, 0) : ANYDEV_OK;
}
