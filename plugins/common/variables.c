#include "plugins/common/variables.h"

#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/os/environment.h"

// Taking it needs no memory, so loading a plugin cannot fail at it.
struct summary {
  uint64_t hash;
  char naming_files[64]; // the name of a variable that may, or empty
};

static const char *const *declared;
static struct summary at_first;

static bool is_declared(const char *variable) {
  struct slice name = {variable, strcspn(variable, "=")};
  for (const char *const *pattern = declared; *pattern; pattern++) {
    bool leaves_out = **pattern == '!';
    if (slice_matches(name, *pattern + leaves_out)) return !leaves_out;
  }
  return false;
}

// As in "-I dir", "-include file", "--pre-include=file" and "@file".
static bool may_name_files(const char *variable) {
  for (const char *at = variable; (at = strpbrk(at, "= \t\n\"'+^")); at++) {
    if (at[1] == '@' || (at[1] == '-' && (at[2] == 'I' || at[2] == 'i' || at[2] == '-')))
      return true;
  }
  return false;
}

static struct summary summarise(void) {
  struct summary summary = {0};
  for (char *const *entry = os_variables(); *entry; entry++) {
    if (!is_declared(*entry)) continue;
    summary.hash += hash_bytes(*entry, strlen(*entry)); // a sum, since their order means nothing
    if (!may_name_files(*entry)) continue;
    snprintf(summary.naming_files, sizeof summary.naming_files, "%.*s", (int)strcspn(*entry, "="),
             *entry);
  }
  return summary;
}

void build_variables_declare(const char *const *patterns) {
  if (declared) return;
  declared = patterns;
  at_first = summarise();
}

anydev_status build_variables_report(anydev_plugin_report_binary report, void *context) {
  struct summary now = summarise();
  const char *naming_files = now.naming_files[0] ? now.naming_files : at_first.naming_files;
  if (naming_files[0]) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "the variable %s may have the compiler read files",
                naming_files);
  }
  uint64_t hashes[] = {at_first.hash, now.hash};
  return report(context, hashes, sizeof hashes);
}
