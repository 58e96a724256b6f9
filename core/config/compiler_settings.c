#include "core/config/compiler_settings.h"

#include <errno.h>
#include <stdlib.h>

#include "base/os/library.h"
#include "base/os/spawn.h"
#include "core/common/error.h"
#include "formats/request.h"

enum { DEFAULT_TIMEOUT_MS = 120000, DEFAULT_MEMORY_MIB = 2048 };

// The application may change its working directory later.
static anydev_status set_chosen_path(struct compiler_settings *settings, const char *path) {
  char *absolute = os_absolute_path(path);
  if (!absolute && errno == ENOMEM) return fail_no_memory();
  os_print_path(settings->path, "%s", absolute ? absolute : path);
  free(absolute);
  return ANYDEV_OK;
}

static const char *find_problem(const char *path) {
  char found[PATH_MAX];
  if (os_file_type(path) == OS_FILE_ABSENT) return "is not installed";
  return os_find_program(path, found) ? NULL : "is not an executable file";
}

anydev_status compiler_settings_read(const struct config *config,
                                     struct compiler_settings *settings) {
  const struct section *general = &config->general;
  settings->timeout_ms = (uint64_t)section_int(general, "compile_timeout_ms", DEFAULT_TIMEOUT_MS);
  settings->memory_bytes = (uint64_t)section_int(general, "compile_memory_mib", DEFAULT_MEMORY_MIB)
                           << 20;
  const struct setting *chosen = section_find(general, "compiler");
  settings->advice = "correct or unset ANYDEV_COMPILER and the key `compiler`";
  if (chosen && slice_is(slice_of(chosen->value), "none")) {
    settings->path[0] = '\0';
    settings->problem = "is set to none";
    return ANYDEV_OK;
  }
  if (chosen) {
    TRY(set_chosen_path(settings, chosen->path));
  } else {
    os_print_path(settings->path, "%s/anydev/" COMPILER_FILE_NAME, os_own_folder());
    settings->advice = "install the package anydev-compiler, or name a copy in ANYDEV_COMPILER";
  }
  settings->problem = find_problem(settings->path);
  return ANYDEV_OK;
}
