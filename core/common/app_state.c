#include "core/common/app_state.h"
#include "base/macros.h"
#include "base/os/float_mode.h"
#include "base/os/signals.h"
#include "base/os/standard_files.h"
#include "base/os/thread.h"

// A driver may run a kernel on the calling thread, or start a thread that inherits its mode.
static OS_THREAD_LOCAL struct {
  unsigned depth;
  struct float_mode float_mode;
} driver_call;

HOT_PATH void app_state_enter_driver(void) {
  if (driver_call.depth++ == 0) driver_call.float_mode = float_mode_reset();
}

HOT_PATH void app_state_leave_driver(void) {
  if (--driver_call.depth == 0) float_mode_restore(driver_call.float_mode);
}

bool app_state_is_in_driver(void) {
  return driver_call.depth != 0;
}

void app_state_save(struct app_state *state, unsigned risks) {
  state->risks = risks;
  state->float_mode = float_mode_reset();
  state->plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); // libc has it ready made
  state->locale = uselocale(state->plain_locale);
  standard_files_reserve();
  if (risks) pthread_sigmask(SIG_SETMASK, NULL, &state->mask);
  if (risks & MAY_INSTALL_HANDLERS) signals_save_handlers(&state->handlers);
  if (risks & MAY_START_THREADS) signals_use_drivers_mask();
  if (risks & MAY_HANG) signal_taker_start(&state->taker, &state->mask);
}

void app_state_restore(struct app_state *state) {
  if (state->risks & MAY_HANG) signal_taker_stop(&state->taker);
  if (state->risks & MAY_INSTALL_HANDLERS) {
    signals_restore_handlers(&state->handlers, app_state_is_in_driver);
  }
  standard_files_release();
  uselocale(state->locale);
  freelocale(state->plain_locale);
  float_mode_restore(state->float_mode);
  if (state->risks) pthread_sigmask(SIG_SETMASK, &state->mask, NULL);
}
