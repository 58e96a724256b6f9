// The subcommands of `anydev`, and the request that each is given.
#pragma once

#include <anydev/anydev.h>
#include <stdbool.h>

#include "base/buffer.h"
#include "cli/errors.h"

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

  // Of `compile`. Each list is text, in the form that the library takes.
  const char *file;
  const char *output;
  const char *depfile;
  struct buffer targets;
  struct buffer build_options;

  // Those that the selector matches, for a command that needs devices. Its selector is never NULL.
  anydev_device **devices;
  int device_count;
};

enum exit_code run_ls(const struct request *request);
enum exit_code run_demo(const struct request *request);
enum exit_code run_doctor(const struct request *request);
enum exit_code run_conform(const struct request *request);
enum exit_code run_bench(const struct request *request);
enum exit_code run_compile(const struct request *request);
enum exit_code run_cache(const struct request *request);
