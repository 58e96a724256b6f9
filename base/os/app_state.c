#include "base/os/app_state.h"

#include "base/os/c_locale.h"
#include "base/os/standard_files.h"

OS_THREAD_LOCAL struct driver_call app_state_driver_call;

bool app_state_is_in_driver(void) {
  return app_state_driver_call.depth != 0;
}

void app_state_save(struct app_state *state, unsigned risks) {
  state->risks = risks;
  state->float_mode = float_mode_reset();
  state->plain_locale = os_create_c_locale(); // libc has it ready made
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
