#include "cli/errors.h"

#include <anydev/anydev.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/text.h"

enum exit_code report_failure(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = text_vformat(format, arguments);
  va_end(arguments);
  fflush(stdout);
  fputs("anydev: ", stderr);
  print_lines(stderr, message ? message : "out of memory");
  fputc('\n', stderr);
  free(message);
  return EXIT_FAILED;
}

enum exit_code report_last_error(void) {
  return report_failure("%s", anydev_last_error());
}

enum exit_code report_wrong_call(const char *problem, const char *argument) {
  fprintf(stderr, "anydev: %s \"", problem);
  print_text(stderr, argument);
  fputs("\"; see anydev --help\n", stderr);
  return EXIT_WRONG_CALL;
}
