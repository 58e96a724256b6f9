// Keeps the application's settings from reaching our work and a driver's, and the other way round.
#ifndef ANYDEV_CORE_COMMON_APP_STATE_H
#define ANYDEV_CORE_COMMON_APP_STATE_H

#include <locale.h>

#include "base/os/float_mode.h"
#include "base/os/signals.h"

// ---- Around every call to a driver: the floating-point environment, which takes 10 ns

// Pairs may nest.
void app_state_enter_driver(void);
void app_state_leave_driver(void);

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

#endif
