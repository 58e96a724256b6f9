// A real setuid or setgid program, run with an environment that would steer an ordinary one.
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/harness.h"

enum { NOBODY = 65534 };

// Each of these alone changes what an ordinary run prints.
static const struct {
  const char *variable;
  bool is_path;
  const char *value, *effect;
} settings[] = {
    {"ANYDEV_CONFIG", true, "bad.conf", "bad.conf"},
    {"XDG_CONFIG_HOME", true, "home/.config", "anydev.conf"},
    {"HOME", true, "home", "anydev.conf"},
    {"XDG_CACHE_HOME", true, "untouched", "untouched"},
    {"ANYDEV_CACHE_DIR", true, "untouched", "untouched"},
    {"ANYDEV_DEVICE_SELECTOR", false, "nonsense", "nonsense"},
    {"ANYDEV_VERBOSE", false, "1", "anydev: "},
    {"ANYDEV_TRACE", true, "absent/trace.json", "absent/trace.json"},
    {"ANYDEV_COMPILER", true, "bin/impostor", "impostor"},
};

static const char *assignment(size_t i) {
  const char *value = settings[i].value;
  return format("%s=%s", settings[i].variable, settings[i].is_path ? scratch_path(value) : value);
}

static void write_files(void) {
  write_text("bad.conf", "nonsense\n");
  write_text("home/.config/anydev/anydev.conf", "nonsense\n");
  ck_assert(chmod(write_text("bin/impostor", "#!/bin/sh\n"), 0755) == 0);
  ck_assert(mkdir(scratch_path("untouched"), 0700) == 0);
  // Creating or removing anything in the folder moves this time.
  ck_assert(
      utimensat(AT_FDCWD, scratch_path("untouched"), (struct timespec[2]){{1, 0}, {1, 0}}, 0) == 0);
}

// The copy is in a folder that only root can enter, so the child runs it by its descriptor.
static const char *run(mode_t bits, const char *const *environment) {
  size_t size;
  const char *bytes = read_file(PRIVILEGED_PROGRAM, &size);
  const char *path = write_bytes("program", bytes, size);
  ck_assert(chown(path, 0, bits & S_ISGID ? NOBODY : 0) == 0 && chmod(path, 0755 | bits) == 0);
  const char *output_path = write_text("output", "");
  pid_t child = fork();
  if (child == 0) {
    int program = open(path, O_RDONLY | O_CLOEXEC);
    int output = open(output_path, O_WRONLY | O_APPEND);
    if (dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0) _exit(EXIT_FAILURE);
    if (chdir(scratch_path("bin")) != 0 || (bits & S_ISUID && setuid(NOBODY) != 0))
      _exit(EXIT_FAILURE);
    fexecve(program, (char *[]){"program", NULL}, (char *const *)environment);
    _exit(EXIT_FAILURE);
  }
  ck_assert(child > 0 && waitpid(child, NULL, 0) == child && unlink(path) == 0);
  return read_file(output_path, NULL);
}

START_TEST(each_setting_steers_an_ordinary_program) {
  write_files();
  ASSERT_CONTAINS(run(0, (const char *[]){assignment((size_t)_i), NULL}), settings[_i].effect);
}
END_TEST

START_TEST(none_steers_a_privileged_one) {
  write_files();
  const char *environment[COUNT_OF(settings) + 3] = {
      format("TMPDIR=%s", scratch_path("untouched")),
      format("XDG_RUNTIME_DIR=%s", scratch_path("untouched"))};
  for (size_t i = 0; i < COUNT_OF(settings); i++) {
    environment[i + 2] = assignment(i);
  }
  ck_assert_str_eq(run(_i ? S_ISGID : S_ISUID, environment),
                   "privileged: 1\ncache: \"\"\nanswer: 42\n");
  struct stat folder;
  ck_assert(stat(scratch_path("untouched"), &folder) == 0 && folder.st_mtime == 1);
}
END_TEST

static const struct {
  const char *line, *output;
} paths[] = {
    {"cache_dir = ~/kc", "answer: 42"},
    {"trace = ~/trace.json", "takes neither variables nor its user's folder"},
    {"trace = $HOME/trace.json", "takes neither variables nor its user's folder"},
};

START_TEST(a_privileged_ones_paths_take_nothing_from_its_user) {
  write_files();
  const char *config = write_text("own.conf", format("[anydev]\n%s\n", paths[_i].line));
  const char *environment[] = {format("PROGRAMS_OWN_CONFIG=%s", config),
                               format("HOME=%s", scratch_path("untouched")), NULL};
  ASSERT_CONTAINS(run(S_ISUID, environment), paths[_i].output);
}
END_TEST

START_TEST(a_privileged_one_gets_a_driver_only_without_its_users_variables) {
  write_files();
  const char *config = write_text("own.conf", _i ? FAKE("acme") "probe = inline" : FAKE("acme"));
  const char *environment[] = {format("DRIVER_CONFIG=%s", config), NULL, NULL};
  ASSERT_CONTAINS(run(0, environment), "opened");
  ASSERT_CONTAINS(run(S_ISGID, environment), "still has DRIVER_CONFIG from its user");
  environment[1] = "CLEARS=1";
  ASSERT_CONTAINS(run(S_ISGID, environment), "opened");
}
END_TEST

static const char *find_obstacle(void) {
  struct statvfs volume;
  if (geteuid() != 0) return "only root can make a program setuid for another user";
  if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1) return "this process may gain no privileges";
  if (statvfs("/tmp", &volume) == 0 && !(volume.f_flag & (ST_NOSUID | ST_NOEXEC))) return NULL;
  return "/tmp is mounted nosuid or noexec";
}

void add_tests(TCase *tests) {
  const char *obstacle = find_obstacle();
  if (obstacle) {
    printf("skipped: %s\n", obstacle);
    return;
  }
  ADD_TABLE_TEST(tests, each_setting_steers_an_ordinary_program, settings);
  tcase_add_loop_test(tests, none_steers_a_privileged_one, 0, 2);
  tcase_add_loop_test(tests, a_privileged_one_gets_a_driver_only_without_its_users_variables, 0, 2);
  ADD_TABLE_TEST(tests, a_privileged_ones_paths_take_nothing_from_its_user, paths);
}
