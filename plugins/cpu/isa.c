#include "plugins/cpu/isa.h"

#include <stddef.h>

const char *const *isa_targets(void) {
#if defined(__x86_64__)
  static const char *const targets[] = {"x86-64-v4", "x86-64-v3", "x86-64-v2", "x86-64", NULL};
  return targets + 3 - machine_x86_level();
#elif defined(__AARCH64EL__)
  static const char *const targets[] = {"arm64", NULL};
  return targets;
#else
  static const char *const none[] = {NULL};
  return none;
#endif
}
