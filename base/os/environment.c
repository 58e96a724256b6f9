#include "base/os/environment.h"

#include <errno.h>
#include <pwd.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

const char *os_getenv(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

const char *os_getenv_even_empty(const char *name) {
  return secure_getenv(name);
}

void os_setenv(const char *name, const char *value) {
  value ? setenv(name, value, true) : unsetenv(name);
}

char *const *os_variables(void) {
  static char *const none[] = {NULL};
  return environ ? environ : none;
}

// getenv takes the first entry with a name, so the masks go in front. A reader may still be in the
// list after it is put away, so it is kept until the next.
static struct {
  char **list, **original;
  size_t count;
} masks;

bool os_mask_variables(const char *const *names, size_t count, const char *value) {
  char *const *original = os_variables();
  size_t slots = count + 1;
  size_t text_bytes = 0;
  for (char *const *entry = original; *entry; entry++) {
    slots++;
  }
  for (size_t i = 0; i < count; i++) {
    text_bytes += strlen(names[i]) + strlen(value) + 2;
  }
  char **list = malloc(slots * sizeof *list + text_bytes);
  if (!list) return false;
  char *text = (char *)(list + slots);
  for (size_t i = 0; i < count; i++) {
    list[i] = text;
    text += sprintf(text, "%s=%s", names[i], value) + 1;
  }
  memcpy(list + count, original, (slots - count) * sizeof *list);
  free(masks.list);
  masks.original = environ;
  masks.count = count;
  environ = masks.list = list;
  return true;
}

// If a variable has been added meanwhile, libc has made a list of its own, and freed the original.
void os_unmask_variables(void) {
  if (environ == masks.list) {
    environ = masks.original;
    return;
  }
  for (char **entry = environ; (entry[0] = entry[masks.count]);) {
    entry++;
  }
}

int os_find_home(const char *user, char *home, size_t size) {
  struct passwd entry;
  struct passwd *found = NULL;
  char strings[8192];
  int error = user[0] ? getpwnam_r(user, &entry, strings, sizeof strings, &found)
                      : getpwuid_r(getuid(), &entry, strings, sizeof strings, &found);
  if (!found) return error ? error : ENOENT;
  return (size_t)snprintf(home, size, "%s", entry.pw_dir) < size ? 0 : ENAMETOOLONG;
}

bool os_is_privileged(void) {
  return getauxval(AT_SECURE) != 0;
}

// The kernel puts the strings that it passes on between these two, at the top of the first stack.
const char *os_find_untrusted_variable(void) {
  for (char **entry = os_is_privileged() ? environ : NULL; entry && *entry; entry++) {
    uintptr_t address = (uintptr_t)*entry;
    if (address > getauxval(AT_RANDOM) && address < getauxval(AT_EXECFN)) return *entry;
  }
  return NULL;
}
