// What the subcommands of `anydev` share.
#ifndef ANYDEV_CLI_COMMAND_H
#define ANYDEV_CLI_COMMAND_H

#include <anydev/anydev.h>
#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum exit_code { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_WRONG_CALL = 2 };

// An option that was not given is false or NULL.
struct request {
  bool json;
  bool all;
  bool clear;
  bool quick;
  const char *selector;
  const char *beside;
  const char *plugin;
  const char *only;
  const char *timeout;

  // Those that the selector matches, for a command that needs devices. Its selector is never NULL.
  anydev_device **devices;
  int device_count;
};

enum exit_code run_ls(const struct request *request);
enum exit_code run_demo(const struct request *request);
enum exit_code run_doctor(const struct request *request);
enum exit_code run_conform(const struct request *request);
enum exit_code run_bench(const struct request *request);
enum exit_code run_cache(const struct request *request);

// These print on stderr.
enum exit_code report_failure(const char *message);
enum exit_code report_last_error(void);
enum exit_code report_wrong_call(const char *problem, const char *argument);

#endif
