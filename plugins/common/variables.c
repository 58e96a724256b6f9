#include "common/variables.h"

#include <string.h>
#include <unistd.h>

#include "common/buffer.h"

static const char *const *declared;
static struct buffer at_first;

static bool is_declared(const char *variable) {
  size_t name_length = strcspn(variable, "=");
  for (const char *const *entry = declared; *entry; entry++) {
    const char *pattern = *entry + (**entry == '!');
    size_t length = strcspn(pattern, "*");
    if (strncmp(variable, pattern, length) == 0 && (pattern[length] || length == name_length)) {
      return pattern == *entry;
    }
  }
  return false;
}

// Each is followed by its NUL.
static void collect(struct buffer *variables) {
  for (char **entry = environ; entry && *entry; entry++) {
    if (is_declared(*entry)) buffer_append(variables, *entry, strlen(*entry) + 1);
  }
}

void build_variables_declare(const char *const *patterns) {
  if (declared) return;
  declared = patterns;
  collect(&at_first);
}

// As in "-I dir", "-include file", "--pre-include=file" and "@file".
static bool may_name_files(const char *variable) {
  for (const char *at = variable; (at = strpbrk(at, "= \t\n\"'+^")); at++) {
    if (at[1] == '@' || (at[1] == '-' && (at[2] == 'I' || at[2] == 'i' || at[2] == '-')))
      return true;
  }
  return false;
}

static anydev_status report_all(const struct buffer *variables, anydev_plugin_report_binary report,
                                void *context) {
  TRY(buffer_status(variables));
  for (size_t at = 0; at < variables->size; at += strlen(variables->data + at) + 1) {
    if (!may_name_files(variables->data + at)) continue;
    return fail(ANYDEV_ERROR_UNSUPPORTED, "the variable %s may have the compiler read files",
                variables->data + at);
  }
  return report(context, buffer_text(variables), variables->size);
}

anydev_status build_variables_report(anydev_plugin_report_binary report, void *context) {
  TRY(report_all(&at_first, report, context));
  struct buffer now = {0};
  collect(&now);
  anydev_status status = report_all(&now, report, context);
  buffer_free(&now);
  return status;
}
