#include "core/isolation/helper/worker.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/os/peer.h"

struct worker_setup worker;

void worker_give_up(const char *format, ...) {
  char words[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(words, sizeof words, format, arguments);
  va_end(arguments);
  channel_send(worker.socket, words, strlen(words));
  _Exit(EXIT_FAILURE);
}

anydev_status slot_result(anydev_status status) {
  if (LIKELY(status == ANYDEV_OK)) return ANYDEV_OK;
  status = error_adopt_from_plugin(status, NULL);
  if (status == ANYDEV_ERROR_DEVICE_LOST)
    worker_give_up("lost the device (%s)", anydev_last_error());
  return status;
}
