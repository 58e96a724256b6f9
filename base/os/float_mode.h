// A thread's floating-point environment: its rounding, traps, handling of tiny numbers, and the
// flags that arithmetic has raised. Our work runs in the default one, and leaves no mark on the
// application's. fenv.h would need libm, and takes ten times as long.
#pragma once

#include <stdint.h>

// float_mode_reset sets the default mode, and returns what float_mode_restore puts back. A compiler
// may move arithmetic across either, so keep it in a function that is not inlined.

#if defined(__x86_64__)

enum { FLOAT_FLAGS = 0x3f, DEFAULT_SSE_MODE = 0x1f80, DEFAULT_X87_MODE = 0x37f };

// The x87 unit serves long double, and libc goes by its rounding when it reads or prints a number.
struct float_mode {
  uint32_t sse;
  uint16_t x87, x87_flags;
};

static inline uint16_t float_mode_read_x87(void) {
  uint16_t mode;
  __asm__ volatile("fnstcw %0" : "=m"(mode));
  return mode;
}

// The mode and the flags go in together, or a flag of ours could spring one of the host's traps.
// Returns the flags that were there.
static inline uint16_t float_mode_write_x87(uint16_t mode, uint16_t flags) {
  struct {
    uint32_t mode, status, rest[5];
  } unit;
  __asm__ volatile("fnstenv %0" : "=m"(unit));
  uint16_t before = (uint16_t)unit.status & FLOAT_FLAGS;
  unit.mode = mode;
  unit.status = flags;
  __asm__ volatile("fldenv %0" : : "m"(unit) : "memory");
  return before;
}

// Reading either unit's flags takes 5 ns, so the x87's are kept only under a mode of the host's.
static inline struct float_mode float_mode_reset(void) {
  struct float_mode saved = {__builtin_ia32_stmxcsr(), float_mode_read_x87(), 0};
  if ((saved.sse & ~(uint32_t)FLOAT_FLAGS) != DEFAULT_SSE_MODE) {
    __builtin_ia32_ldmxcsr(DEFAULT_SSE_MODE);
  }
  if (saved.x87 != DEFAULT_X87_MODE) saved.x87_flags = float_mode_write_x87(DEFAULT_X87_MODE, 0);
  return saved;
}

static inline void float_mode_restore(struct float_mode saved) {
  __builtin_ia32_ldmxcsr(saved.sse);
  if (float_mode_read_x87() != saved.x87) float_mode_write_x87(saved.x87, saved.x87_flags);
}

#elif defined(__aarch64__)

struct float_mode {
  uint64_t control, status;
};

static inline struct float_mode float_mode_read(void) {
  struct float_mode mode;
  __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(mode.control), "=r"(mode.status));
  return mode;
}

static inline struct float_mode float_mode_reset(void) {
  struct float_mode saved = float_mode_read();
  if (saved.control) __asm__ volatile("msr fpcr, xzr" : : : "memory");
  return saved;
}

static inline void float_mode_restore(struct float_mode saved) {
  struct float_mode now = float_mode_read();
  if (now.control != saved.control) __asm__ volatile("msr fpcr, %0" : : "r"(saved.control));
  if (now.status != saved.status) __asm__ volatile("msr fpsr, %0" : : "r"(saved.status));
}

#else // the build links libm on these

#include <fenv.h>

struct float_mode {
  fenv_t environment;
};

static inline struct float_mode float_mode_reset(void) {
  struct float_mode saved;
  fegetenv(&saved.environment);
  fesetenv(FE_DFL_ENV);
  return saved;
}

static inline void float_mode_restore(struct float_mode saved) {
  fesetenv(&saved.environment);
}

#endif
