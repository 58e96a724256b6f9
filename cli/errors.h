// Telling the user, on stderr, why the command fails. Each function returns the code to exit with.
#pragma once

#include "base/macros.h"

enum exit_code { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_WRONG_CALL = 2 };

enum exit_code report_failure(const char *format, ...) PRINTF_LIKE(1, 2);
enum exit_code report_last_error(void);
enum exit_code report_wrong_call(const char *problem, const char *argument);
