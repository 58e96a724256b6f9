// The `anydev` command: reading its arguments and running a subcommand.
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "text.h"

static const char usage[] =
    "Usage: anydev COMMAND [OPTIONS]\n"
    "\n"
    "Commands:\n"
    "  ls      list the compute devices\n"
    "  demo    run and verify a kernel on each listed device\n"
    "  cache   show the kernel cache\n"
    "\n"
    "Options:\n"
    "  --device SELECTOR  only the devices that match, such as gpu or opencl:1\n"
    "  --all              ignore the choice of backend and selector in variables and config files\n"
    "  --clear            with cache: empty it first\n"
    "  --json             print JSON\n"
    "  --help, --version\n"
    "\n"
    "Variables: ANYDEV_BACKEND, ANYDEV_DEVICE_SELECTOR, ANYDEV_CONFIG, ANYDEV_CACHE_DIR,\n"
    "           ANYDEV_VERBOSE\n"
    "Exit status: 0 for success, 1 for a failure, 2 for a wrong call\n";

static const struct command {
  const char *name;
  enum exit_code (*run)(const struct request *request);
  bool uses_devices;
} commands[] = {
    {"ls", run_ls, true},
    {"demo", run_demo, true},
    {"cache", run_cache, false},
};

struct invocation {
  const struct command *command;
  struct request request;
  bool wants_help, wants_version;
};

enum exit_code report_last_error(void) {
  fflush(stdout);
  fputs("anydev: ", stderr);
  print_lines(stderr, anydev_last_error());
  fputc('\n', stderr);
  return EXIT_FAILED;
}

static bool reject(const char *problem, const char *argument) {
  fprintf(stderr, "anydev: %s \"", problem);
  print_text(stderr, argument);
  fputs("\"; see anydev --help\n", stderr);
  return false;
}

static bool read_command(const char *name, struct invocation *invocation) {
  if (invocation->command) return reject("unexpected argument", name);
  for (size_t i = 0; i < COUNT_OF(commands); i++) {
    if (strcmp(name, commands[i].name) == 0) invocation->command = &commands[i];
  }
  return invocation->command || reject("unknown command", name);
}

static bool read_flag(const char *argument, struct invocation *invocation) {
  const struct {
    const char *name;
    bool *flag;
  } flags[] = {
      {"--json", &invocation->request.json},   {"--all", &invocation->request.all},
      {"--help", &invocation->wants_help},     {"-h", &invocation->wants_help},
      {"help", &invocation->wants_help},       {"--version", &invocation->wants_version},
      {"--clear", &invocation->request.clear},
  };
  for (size_t i = 0; i < COUNT_OF(flags); i++) {
    if (strcmp(argument, flags[i].name) != 0) continue;
    *flags[i].flag = true;
    return true;
  }
  return argument[0] == '-' ? reject("unknown option", argument)
                            : read_command(argument, invocation);
}

static bool read_arguments(char **arguments, struct invocation *invocation) {
  for (const char *argument; (argument = *arguments++);) {
    if (strcmp(argument, "--device") != 0 && strncmp(argument, "--device=", 9) != 0) {
      if (!read_flag(argument, invocation)) return false;
      continue;
    }
    if (invocation->request.selector)
      return reject("join selectors with ';' and do not repeat", "--device");
    invocation->request.selector = argument[8] ? argument + 9 : *arguments++;
    if (!invocation->request.selector) return reject("a selector must follow", argument);
  }
  return true;
}

static bool check_options(const struct command *command, const struct request *request) {
  const char *problem = "this command does not take";
  if (request->clear && command->run != run_cache) return reject(problem, "--clear");
  if (request->selector && !command->uses_devices) return reject(problem, "--device");
  if (request->all && !command->uses_devices) return reject(problem, "--all");
  return true;
}

static enum exit_code run(const struct command *command, struct request request) {
  if (!check_options(command, &request)) return EXIT_WRONG_CALL;
  if (!command->uses_devices) return command->run(&request);
  anydev_init_options options = {.struct_size = sizeof options};
  if (request.all) options.backend = options.device_selector = "*";
  if (!request.selector) request.selector = "*";
  int count;
  if (anydev_init(&options) || anydev_device_count(&count)) return report_last_error();
  request.devices = calloc((size_t)count + 1, sizeof(anydev_device *));
  enum exit_code code =
      anydev_device_select(request.selector, 0, request.devices, count, &request.device_count)
          ? report_last_error()
          : command->run(&request);
  free(request.devices);
  return code;
}

int main(int argc, char **argv) {
  struct invocation invocation = {0};
  if (argc < 1 || !read_arguments(argv + 1, &invocation)) return EXIT_WRONG_CALL;
  enum exit_code code = EXIT_OK;
  if (invocation.wants_help) {
    fputs(usage, stdout);
  } else if (invocation.wants_version) {
    printf("anydev %s\n", anydev_version());
  } else if (invocation.command) {
    code = run(invocation.command, invocation.request);
  } else {
    fputs(usage, stderr);
    code = EXIT_WRONG_CALL;
  }
  if (fflush(stdout) == 0 && !ferror(stdout)) return (int)code;
  fputs("anydev: cannot write the output\n", stderr);
  return EXIT_FAILED;
}
