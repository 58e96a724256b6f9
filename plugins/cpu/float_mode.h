// A thread's rounding and its handling of tiny numbers. Kernels run in the default mode.
#ifndef ANYDEV_CPU_FLOAT_MODE_H
#define ANYDEV_CPU_FLOAT_MODE_H

#include <stdint.h>

typedef uint64_t float_mode;

#if defined(__x86_64__)
enum { FLOAT_MODE_IS_KNOWN = 1, DEFAULT_FLOAT_MODE = 0x1f80, FLOAT_EXCEPTION_FLAGS = 0x3f };

static inline float_mode float_mode_read(void) {
  return __builtin_ia32_stmxcsr() & ~(unsigned)FLOAT_EXCEPTION_FLAGS;
}

static inline void float_mode_write(float_mode mode) {
  __builtin_ia32_ldmxcsr((unsigned)mode | (__builtin_ia32_stmxcsr() & FLOAT_EXCEPTION_FLAGS));
}
#elif defined(__aarch64__)
enum { FLOAT_MODE_IS_KNOWN = 1, DEFAULT_FLOAT_MODE = 0 };

static inline float_mode float_mode_read(void) {
  float_mode mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

static inline void float_mode_write(float_mode mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#else
enum { FLOAT_MODE_IS_KNOWN = 0, DEFAULT_FLOAT_MODE = 0 };

static inline float_mode float_mode_read(void) {
  return DEFAULT_FLOAT_MODE;
}

static inline void float_mode_write(float_mode mode) {
  (void)mode;
}
#endif

// Sets the default mode, and returns the one to restore.
static inline float_mode float_mode_reset(void) {
  float_mode mode = float_mode_read();
  if (mode != DEFAULT_FLOAT_MODE) float_mode_write(DEFAULT_FLOAT_MODE);
  return mode;
}

static inline void float_mode_restore(float_mode mode) {
  if (mode != DEFAULT_FLOAT_MODE) float_mode_write(mode);
}

#endif
