// `anydev compile`: making a bundle from a file of OpenCL C.
#include <string.h>

#include "base/depfile.h"
#include "base/escape.h"
#include "base/os/file.h"
#include "cli/command.h"

// Only against a file that never ends. The library has the limit that counts, and states it.
enum { MAX_READ_BYTES = 256 << 20 };

static bool are_one_file(const char *path, const char *other) {
  struct os_file_state first;
  struct os_file_state second;
  return os_examine_file(path, &first) == 0 && os_examine_file(other, &second) == 0 &&
         first.type == OS_FILE_REGULAR && memcmp(&first.id, &second.id, sizeof first.id) == 0;
}

static bool is_an_input(const char *path, const char *source, const anydev_bundle *bundle) {
  for (size_t i = 0; i < bundle->include_count; i++) {
    if (are_one_file(path, bundle->includes[i])) return true;
  }
  return are_one_file(path, source);
}

static enum exit_code save(const char *path, const void *data, size_t size) {
  int error = os_replace_file(path, data, size);
  return error ? report_failure("cannot write %s: %s", path, strerror(error)) : EXIT_OK;
}

static enum exit_code save_depfile(const struct request *request, const anydev_bundle *bundle) {
  struct buffer rule = {0};
  depfile_begin(&rule, request->output);
  depfile_add(&rule, request->file);
  for (size_t i = 0; i < bundle->include_count; i++) {
    depfile_add(&rule, bundle->includes[i]);
  }
  enum exit_code code =
      rule.failed ? report_failure("out of memory") : save(request->depfile, rule.data, rule.size);
  buffer_free(&rule);
  return code;
}

static enum exit_code save_all(const struct request *request, const anydev_bundle *bundle) {
  const char *outputs[] = {request->output, request->depfile};
  for (size_t i = 0; i < COUNT_OF(outputs) && outputs[i]; i++) {
    if (!is_an_input(outputs[i], request->file, bundle)) continue;
    return report_failure("%s is part of the source, and was not overwritten", outputs[i]);
  }
  if (request->depfile) TRY(save_depfile(request, bundle));
  return save(request->output, bundle->data, bundle->size);
}

enum exit_code run_compile(const struct request *request) {
  if (!request->file) return report_wrong_call("a file of OpenCL C must follow", "compile");
  if (!request->output) return report_wrong_call("name the bundle's file with", "-o");
  if (request->targets.failed || request->build_options.failed) {
    return report_failure("out of memory");
  }
  struct buffer source = {0};
  int error = os_read_file(request->file, MAX_READ_BYTES, &source);
  if (error) return report_failure("cannot read %s: %s", request->file, strerror(error));
  anydev_compile_options options = {sizeof options, request->file, request->build_options.data,
                                    request->targets.data};
  anydev_bundle *bundle;
  anydev_status status = anydev_compile(buffer_text(&source), source.size, &options, &bundle);
  buffer_free(&source);
  if (status != ANYDEV_OK) return report_failure("%s: %s", request->file, anydev_last_error());
  print_lines(stderr, bundle->log);
  enum exit_code code = save_all(request, bundle);
  anydev_bundle_destroy(bundle);
  return code;
}
