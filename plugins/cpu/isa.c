#include "plugins/cpu/isa.h"

#include <stdbool.h>
#include <stddef.h>

#define AVX2_OPTIONS "-mtune=native", "-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt"

unsigned isa_level(void) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt")) return 0;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2")) {
    return 1;
  }
  bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                    __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return has_avx512 ? 3 : 2;
#else
  return 0;
#endif
}

const char *const *isa_options(unsigned level) {
  static const char *const options[][11] = {
      {NULL},
      {"-msse4.2", "-mpopcnt"},
      {AVX2_OPTIONS},
      {AVX2_OPTIONS, "-mavx512f", "-mavx512vl", "-mavx512bw", "-mavx512dq"},
  };
  return options[level];
}
