#include "plugins/cpu/isa.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#if defined(__x86_64__)
#include <cpuid.h>

#define HAS(feature) __builtin_cpu_supports(feature)

// For the features that not every C compiler has a name for.
static bool has_in_ecx(unsigned leaf, unsigned bits) {
  unsigned eax, ebx, ecx, edx;
  return __get_cpuid(leaf, &eax, &ebx, &ecx, &edx) && (ecx & bits) == bits;
}

static unsigned find_level(void) {
  __builtin_cpu_init();
  if (!HAS("ssse3") || !HAS("sse4.1") || !HAS("sse4.2") || !HAS("popcnt")) return 0;
  if (!HAS("avx2") || !HAS("fma") || !HAS("bmi") || !HAS("bmi2") ||
      !has_in_ecx(1, bit_F16C | bit_MOVBE) || !has_in_ecx(0x80000001, bit_LZCNT)) {
    return 1;
  }
  bool has_avx512 =
      HAS("avx512f") && HAS("avx512vl") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512cd");
  return has_avx512 ? 3 : 2;
}

// Asking takes microseconds in a virtual machine.
unsigned isa_level(void) {
  static atomic_int known = -1; // pairs with nothing: every thread finds the same
  if (known < 0) known = (int)find_level();
  return (unsigned)known;
}

const char *const *isa_targets(void) {
  static const char *const targets[] = {"x86-64-v4", "x86-64-v3", "x86-64-v2", "x86-64", NULL};
  return targets + 3 - isa_level();
}

#else

unsigned isa_level(void) {
  return 0;
}

const char *const *isa_targets(void) {
  static const char *const targets[] = {
#if defined(__AARCH64EL__)
    "arm64",
#endif
    NULL
  };
  return targets;
}

#endif
