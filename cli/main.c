// The `anydev` command: reading its arguments and running a subcommand.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/words.h"
#include "cli/command.h"

enum option_id {
  DEVICE,
  BESIDE,
  PLUGIN,
  ALL,
  ONLY,
  QUICK,
  TIMEOUT,
  CLEAR,
  OUTPUT,
  TARGET,
  DEPFILE,
  JSON,
  OPTION_COUNT
};

#define BIT(option) (1U << (option))
#define FIELD(name) offsetof(struct request, name)

static const struct option {
  const char *name;
  const char *value; // NULL for a flag
  size_t field;      // a bool for a flag, a buffer for TARGET, and otherwise a string
  const char *summary;
} options[OPTION_COUNT] = {
    [DEVICE] = {"--device", "SELECTOR", FIELD(selector),
                "only the devices that match, such as gpu or opencl:1"},
    [BESIDE] = {"--beside", "SELECTOR", FIELD(beside),
                "also race the raw drivers of these devices"},
    [PLUGIN] = {"--plugin", "PATH", FIELD(plugin), "the devices of this library, with no config"},
    [ALL] = {"--all", NULL, FIELD(all),
             "ignore the choice of backend and selector in variables and config files"},
    [ONLY] = {"--only", "NAME", FIELD(only), "one case or work, or one group of them"},
    [QUICK] = {"--quick", NULL, FIELD(quick), "small sizes and one sample: a check, not a measure"},
    [TIMEOUT] = {"--timeout", "SECONDS", FIELD(timeout), "the time for each case (default 30)"},
    [CLEAR] = {"--clear", NULL, FIELD(clear), "empty the cache first"},
    [OUTPUT] = {"-o", "FILE", FIELD(output), "the bundle to write"},
    [TARGET] = {"--target", "NAMES", FIELD(targets), "only these, such as ptx,x86-64-v3,source"},
    [DEPFILE] = {"--depfile", "FILE", FIELD(depfile),
                 "write a rule for make that names the inputs"},
    [JSON] = {"--json", NULL, FIELD(json), "print JSON"},
};

static const struct command {
  const char *name;
  const char *summary;
  enum exit_code (*run)(const struct request *request);
  unsigned options;
  bool needs_devices; // otherwise the library has not started when it runs
} commands[] = {
    {"ls", "list the compute devices", run_ls, BIT(DEVICE) | BIT(ALL) | BIT(JSON), true},
    {"demo", "run and verify a kernel on each listed device", run_demo,
     BIT(DEVICE) | BIT(ALL) | BIT(JSON), true},
    {"doctor", "explain why a device is missing, and what to do", run_doctor, BIT(JSON), false},
    {"conform", "check that each listed device behaves as anydev promises", run_conform,
     BIT(DEVICE) | BIT(PLUGIN) | BIT(ALL) | BIT(ONLY) | BIT(TIMEOUT) | BIT(JSON), false},
    {"bench", "time each listed device beside its raw driver", run_bench,
     BIT(DEVICE) | BIT(BESIDE) | BIT(ALL) | BIT(ONLY) | BIT(QUICK) | BIT(JSON), false},
    {"compile", "compile OpenCL C into a bundle, which loads with no compiler", run_compile,
     BIT(OUTPUT) | BIT(TARGET) | BIT(DEPFILE), false},
    {"cache", "show the kernel cache", run_cache, BIT(CLEAR) | BIT(JSON), false},
};

struct invocation {
  const struct command *command;
  struct request request;
  unsigned options; // that were given
  bool wants_help, wants_version;
};

static bool compiles(const struct command *command) {
  return command && command->run == run_compile;
}

// Of one command, or with NULL of them all.
static void print_usage(FILE *stream, const struct command *command) {
  fprintf(stream, "Usage: anydev %s %s[OPTIONS]\n\n", command ? command->name : "COMMAND",
          compiles(command) ? "FILE.cl -o FILE " : "");
  if (!command) fputs("Commands:\n", stream);
  for (const struct command *each = commands; each < commands + COUNT_OF(commands); each++) {
    if (!command || each == command) fprintf(stream, "  %-9s%s\n", each->name, each->summary);
  }
  fputs(command ? "\nOptions:\n" : "\nOptions (anydev COMMAND --help lists those it takes):\n",
        stream);
  for (enum option_id id = 0; id < OPTION_COUNT; id++) {
    if (command && !(command->options & BIT(id))) continue;
    const struct option *option = &options[id];
    fprintf(stream, "  %s %-*s%s\n", option->name, 18 - (int)strlen(option->name),
            option->value ? option->value : "", option->summary);
  }
  if (compiles(command))
    fputs("  OpenCL's build options, such as -DN=4, -I DIR and -cl-std=CL3.0\n", stream);
  fputs(
      "  --help, --version\n"
      "\n"
      "Variables: ANYDEV_BACKEND, ANYDEV_DEVICE_SELECTOR, ANYDEV_CONFIG, ANYDEV_CACHE_DIR,\n"
      "           ANYDEV_COMPILER, ANYDEV_HANG_TIMEOUT_MS, ANYDEV_ISOLATE, ANYDEV_PROBE,\n"
      "           ANYDEV_PROBE_TIMEOUT_MS, ANYDEV_PYTHON_PATH, ANYDEV_TRACE, ANYDEV_VERBOSE\n"
      "Exit status: 0 for success, 1 for a failure, 2 for a wrong call\n",
      stream);
}

// ---- Arguments

static enum exit_code read_command(const char *name, struct invocation *invocation) {
  if (compiles(invocation->command) && !invocation->request.file) {
    invocation->request.file = name;
    return EXIT_OK;
  }
  if (invocation->command) return report_wrong_call("unexpected argument", name);
  for (size_t i = 0; i < COUNT_OF(commands); i++) {
    if (strcmp(name, commands[i].name) == 0) invocation->command = &commands[i];
  }
  return invocation->command ? EXIT_OK : report_wrong_call("unknown command", name);
}

// An option with a value may be spelt "--name=value". OPTION_COUNT if there is no such option.
static enum option_id find_option(const char *argument) {
  enum option_id id = 0;
  for (; id < OPTION_COUNT; id++) {
    size_t length = options[id].value ? strcspn(argument, "=") : strlen(argument);
    if (length == strlen(options[id].name) && !strncmp(argument, options[id].name, length)) break;
  }
  return id;
}

// The compiler judges these.
static enum exit_code read_build_option(const char *argument, char ***rest, struct buffer *words) {
  put_word(words, argument);
  if (strcmp(argument, "-D") != 0 && strcmp(argument, "-I") != 0) return EXIT_OK;
  if (!**rest) return report_wrong_call("a value must follow", argument);
  put_word(words, *(*rest)++);
  return EXIT_OK;
}

// Takes the option's value from `*rest` if `argument` does not have it.
static enum exit_code read_option(const char *argument, char ***rest,
                                  struct invocation *invocation) {
  enum option_id id = find_option(argument);
  if (id == OPTION_COUNT && compiles(invocation->command) && argument[1] != '-') {
    return read_build_option(argument, rest, &invocation->request.build_options);
  }
  if (id == OPTION_COUNT) return report_wrong_call("unknown option", argument);
  bool is_repeated = invocation->options & BIT(id);
  invocation->options |= BIT(id);
  void *field = (char *)&invocation->request + options[id].field;
  if (!options[id].value) {
    *(bool *)field = true;
    return EXIT_OK;
  }
  if (is_repeated && id != TARGET) {
    return report_wrong_call(
        id == DEVICE ? "join selectors with ';' and do not repeat" : "do not repeat",
        options[id].name);
  }
  const char *equals = strchr(argument, '=');
  const char *value = equals ? equals + 1 : *(*rest)++;
  // No names at all would stand for every target.
  if (!value || (id == TARGET && !value[strspn(value, "," WORD_BLANKS)])) {
    return report_wrong_call("a value must follow", argument);
  }
  if (id == TARGET) {
    buffer_print(field, "%s,", value);
  } else {
    *(const char **)field = value;
  }
  return EXIT_OK;
}

static enum exit_code read_arguments(char **rest, struct invocation *invocation) {
  enum exit_code code = EXIT_OK;
  while (code == EXIT_OK && *rest) {
    const char *argument = *rest++;
    if (!strcmp(argument, "--help") || !strcmp(argument, "-h") || !strcmp(argument, "help")) {
      invocation->wants_help = true;
    } else if (!strcmp(argument, "--version")) {
      invocation->wants_version = true;
    } else if (argument[0] == '-') {
      code = read_option(argument, &rest, invocation);
    } else {
      code = read_command(argument, invocation);
    }
  }
  return code;
}

// ---- Running

static enum exit_code run_with_devices(const struct command *command, struct request request) {
  anydev_init_options settings = {.struct_size = sizeof settings};
  if (request.all) settings.backend = settings.device_selector = "*";
  if (!request.selector) request.selector = "*";
  int count;
  if (anydev_init(&settings) || anydev_device_count(&count)) return report_last_error();
  request.devices = calloc((size_t)count + 1, sizeof(anydev_device *));
  enum exit_code code =
      anydev_device_select(request.selector, 0, request.devices, count, &request.device_count)
          ? report_last_error()
          : command->run(&request);
  free(request.devices);
  return code;
}

static enum exit_code run(const struct invocation *invocation) {
  const struct command *command = invocation->command;
  for (enum option_id id = 0; id < OPTION_COUNT; id++) {
    if (!(invocation->options & ~command->options & BIT(id))) continue;
    return report_wrong_call("this command does not take", options[id].name);
  }
  return command->needs_devices ? run_with_devices(command, invocation->request)
                                : command->run(&invocation->request);
}

int main(int argc, char **argv) {
  static struct invocation invocation; // its lists last until exit
  if (argc < 1 || read_arguments(argv + 1, &invocation) != EXIT_OK) return EXIT_WRONG_CALL;
  enum exit_code code = EXIT_OK;
  if (invocation.wants_help) {
    print_usage(stdout, invocation.command);
  } else if (invocation.wants_version) {
    printf("anydev %s\n", anydev_version());
  } else if (invocation.command) {
    code = run(&invocation);
  } else {
    print_usage(stderr, NULL);
    code = EXIT_WRONG_CALL;
  }
  if (fflush(stdout) == 0 && !ferror(stdout)) return (int)code;
  return (int)report_failure("cannot write the output");
}
