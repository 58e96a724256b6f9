// What the subcommands of `anydev` share.
#ifndef ANYDEV_COMMAND_H
#define ANYDEV_COMMAND_H

#include <anydev/anydev.h>
#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum exit_code { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_WRONG_CALL = 2 };

struct request {
  bool json;
  bool all;
  bool clear;
  const char *selector;    // "*" if none was given
  anydev_device **devices; // those that it matches
  int device_count;
};

enum exit_code run_ls(const struct request *request);
enum exit_code run_demo(const struct request *request);
enum exit_code run_cache(const struct request *request);

// Prints the library's last error on stderr.
enum exit_code report_last_error(void);

#endif
