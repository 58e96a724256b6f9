#include "base/os/environment.h"

#include <errno.h>
#include <pwd.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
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
