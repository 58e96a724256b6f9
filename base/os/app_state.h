// Keeps the application's settings from reaching our work and a driver's, and the other way round.
#pragma once

#include <assert.h>
#include <locale.h>

#include "base/os/float_mode.h"
#include "base/os/signals.h"

// ---- Around every call to a driver: the floating-point environment, which takes 10 ns

// A driver may run a kernel on the calling thread, or start a thread that inherits its mode.
extern OS_THREAD_LOCAL struct driver_call {
  unsigned depth;
  struct float_mode float_mode;
} app_state_driver_call;

// Pairs may nest.
static inline void app_state_enter_driver(void) {
  if (app_state_driver_call.depth++ == 0) app_state_driver_call.float_mode = float_mode_reset();
}

static inline void app_state_leave_driver(void) {
  assert(app_state_driver_call.depth > 0);
  if (--app_state_driver_call.depth == 0) float_mode_restore(app_state_driver_call.float_mode);
}

bool app_state_is_in_driver(void);

// ---- Around starting, opening and building: also the locale and the standard files

// What else the step may do.
enum {
  MAY_INSTALL_HANDLERS = 1,
  MAY_START_THREADS = 2, // which inherit the signal mask, so the caller's is replaced meanwhile
  MAY_HANG = 4,          // and so must not rest with signals blocked that would end the process
  MAY_START_DRIVER = MAY_INSTALL_HANDLERS | MAY_START_THREADS | MAY_HANG,
};

struct app_state {
  unsigned risks;
  struct float_mode float_mode;
  locale_t locale, plain_locale;
  sigset_t mask;
  struct signal_taker taker;
  struct saved_handlers handlers;
};

// Call both on one thread. Pairs may nest, and overlap with those of other threads.
void app_state_save(struct app_state *state, unsigned risks);
void app_state_restore(struct app_state *state);
