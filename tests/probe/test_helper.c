// Probing in the helper: what a plugin's misbehaviour costs, and what the application notices.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

static int count_descriptors(void) {
  int count = 0;
  for (int file = 0; file < 1024; file++) {
    count += fcntl(file, F_GETFD) >= 0;
  }
  return count;
}

static void assert_no_child(void) {
  ck_assert(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}

// Only a test that waits for the deadline shortens it.
static void use_deadline_for(const char *reason) {
  if (strstr(reason, "timed out")) setenv("ANYDEV_PROBE_TIMEOUT_MS", "1500", 1);
}

static const struct {
  const char *deed, *reason;
} deaths[] = {
    {"crash", "crashed with SIGSEGV (signal 11"},
    {"print abort", "crashed with SIGABRT (signal 6, Aborted); it last printed: last words"},
    {"exit", "exited with status 3"},
    {"exit-0", "exited with status 0"},
    {"kill-group", "crashed with SIGTERM"},
    {"spawn crash", "crashed with SIGSEGV"},
    {"spawn hang", "timed out after 1500 ms"},
    {"spawn daemon hang", "timed out after 1500 ms"},
    {"blame-config", "returned ANYDEV_ERROR_CONFIG and gave no reason"},
    {"flood", "timed out after 1500 ms; it last printed: mo"},
    {"stop-self", "timed out after 1500 ms"},
};

TABLE_TEST(a_death_costs_only_its_own_devices_and_leaves_nothing_behind, deaths) {
  use_config(format(UNRULY("bad") "deed = %s\n" UNRULY("good"), deaths[_i].deed));
  use_deadline_for(deaths[_i].reason);
  ck_assert(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0); // so that any orphan would come to us
  int descriptors = count_descriptors();
  ck_assert_str_eq(listed_ids(), "good:0 cpu:0");
  ASSERT_CONTAINS(skipped_named("bad")->reason, deaths[_i].reason);
  ck_assert_str_eq(anydev_last_error(), "");
  ck_assert_int_eq(count_descriptors(), descriptors);
  assert_no_child();
}

TEST(a_plugin_that_dies_while_it_is_loaded_is_named_too) {
  copy_file(UNRULY_PLUGIN, "crash.so");
  use_config("[plugin bad]\npath = crash.so\n");
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ASSERT_CONTAINS(skipped_named("bad")->reason, "crashed with SIGSEGV");
}

LOOP_TEST(harm_to_the_helper_itself_does_not_bring_the_plugin_inline, 2) {
  use_config(format(UNRULY("bad") "deed = %s-parent hang\n", _i ? "stop" : "kill"));
  use_deadline_for(_i ? "timed out" : "");
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ASSERT_CONTAINS(skipped_named("bad")->reason, _i ? "stopped answering" : "helper was killed");
  assert_no_child();
}

static const char *const nuisances[] = {"print", "scribble", "leave-a-trap", "spawn"};

TABLE_TEST(a_mere_nuisance_keeps_its_devices_and_reaches_no_file_of_ours, nuisances) {
  use_config(format(UNRULY("noisy") "deed = %s\n", nuisances[_i]));
  const char *ours = capture_stderr();
  ck_assert(dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 && dup2(STDERR_FILENO, 100) >= 0);
  ck_assert_str_eq(listed_ids(), "noisy:0 cpu:0");
  ck_assert_str_eq(read_file(ours, NULL), "");
}

TEST(drivers_are_probed_side_by_side) {
  ck_assert(mkdir(scratch_path("here"), 0700) == 0);
  use_config(format(UNRULY("acme") "drivers = a,b,c\nrendezvous = %s\n", scratch_path("here")));
  ck_assert_str_eq(listed_ids(), "acme:0 acme:1 acme:2 cpu:0");
}

TEST(more_drivers_than_can_run_at_once_are_all_probed) {
  const char *drivers = "d";
  for (int i = 1; i < 40; i++) {
    drivers = format("%s,d%d", drivers, i);
  }
  use_config(format(UNRULY("a") "drivers = %s\n" UNRULY("b") "drivers = %s\n", drivers, drivers));
  int count;
  ASSERT_OK(anydev_device_count(&count));
  ck_assert_int_eq(count, 81);
}

TEST(with_few_descriptors_the_helpers_take_turns) {
  use_config(UNRULY("acme") "drivers = a,b,c,d,e,f,g,h,i,j,k,l,crash\n");
  rlim_t most = (rlim_t)count_descriptors() + 5;
  ck_assert(setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most}) == 0);
  ASSERT_CONTAINS(skipped_named("acme")->reason, "crash: crashed");
  ck_assert(!is_mapped("unruly"));
}

TEST(a_deadline_too_short_to_begin_does_not_bring_the_plugin_inline) {
  const char *plugins = "";
  for (int i = 0; i < 40; i++) {
    plugins = format("%s" UNRULY("p%d") "deed = crash\n", plugins, i);
  }
  use_config(plugins);
  setenv("ANYDEV_PROBE_TIMEOUT_MS", "1", 1);
  ck_assert_str_eq(listed_ids(), "cpu:0");
}

TEST(a_plugin_is_loaded_when_its_device_is_first_used) {
  use_config(UNRULY("acme"));
  anydev_device *device = device_named("acme");
  ck_assert(!is_mapped("unruly") && is_mapped("libanydev_cpu"));
  ASSERT_OK(anydev_device_available_memory(device, &(uint64_t){0}));
  ck_assert(is_mapped("unruly"));
}

TEST(a_plugin_that_has_gone_since_it_was_listed_is_a_clean_error) {
  const char *path = copy_file(UNRULY_PLUGIN, "acme.so");
  use_config("[plugin acme]\npath = acme.so\n");
  anydev_device *device = device_named("acme");
  ck_assert(unlink(path) == 0);
  ASSERT_ERROR(anydev_alloc(device, ANYDEV_MEMORY_HOST, 1, &(void *){NULL}), BACKEND,
               "acme:0: cannot open");
}

static void reap_everything(int signal_number) {
  (void)signal_number;
  int saved = errno;
  while (waitpid(-1, NULL, WNOHANG) > 0) {
  }
  errno = saved;
}

LOOP_TEST(whatever_the_application_does_about_sigchld_a_death_is_named, 3) {
  struct sigaction actions[] = {{.sa_handler = SIG_IGN},
                                {.sa_handler = reap_everything},
                                {.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDWAIT}};
  ck_assert(sigaction(SIGCHLD, &actions[_i], NULL) == 0);
  signal(SIGTERM, SIG_IGN);
  use_config(UNRULY("bad") "deed = kill-group\n" UNRULY("good"));
  ck_assert_str_eq(listed_ids(), "good:0 cpu:0");
  ASSERT_CONTAINS(skipped_named("bad")->reason, "crashed with SIGTERM");
  assert_no_child();
}

static void note_fork(void) {
  ck_abort_msg("the library forked");
}

TEST(it_neither_forks_nor_reaps_the_applications_children) {
  use_config(UNRULY("acme"));
  pid_t child = fork();
  if (child == 0) _exit(7);
  ck_assert(pthread_atfork(note_fork, NULL, NULL) == 0);
  ck_assert_str_eq(listed_ids(), "acme:0 cpu:0");
  int status;
  ck_assert(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
}

LOOP_TEST(it_works_with_the_standard_files_closed, 2) {
  use_config(UNRULY("acme") "deed = print\n");
  for (int file = _i; file <= STDERR_FILENO; file++) {
    close(file);
  }
  ck_assert_str_eq(listed_ids(), "acme:0 cpu:0");
  ck_assert(!is_mapped("unruly"));
}

static const struct {
  const char *variable, *keys;
} inline_ways[] = {{"inline", ""}, {"fresh", "probe = inline"}, {"", "[anydev]\nprobe = Inline"}};

TABLE_TEST(probing_is_inline_on_request, inline_ways) {
  setenv("ANYDEV_PROBE", inline_ways[_i].variable, 1);
  use_config(format(UNRULY("acme") "drivers = a,empty,b\n%s", inline_ways[_i].keys));
  ck_assert_str_eq(listed_ids(), "acme:0 acme:1 cpu:0");
  ck_assert(is_mapped("unruly"));
}

LOOP_TEST(bad_probe_settings_are_errors, 2) {
  setenv(_i ? "ANYDEV_PROBE" : "ANYDEV_PROBE_TIMEOUT_MS", "0", 1);
  ASSERT_ERROR(anydev_init(NULL), CONFIG, _i ? "cached, fresh or inline" : "a whole number from 1");
}

// ---- Numbers after a failure

static const struct {
  const char *drivers, *selector, *ids; // NULL for an error
} numberings[] = {
    {"a,crash,b", "acme:0", "acme:0"},   {"a,crash,b", "acme:1", NULL},
    {"a,crash,b", "acme:2", NULL},       {"a,crash,b", "*:1", NULL},
    {"a,crash,b", "acme;!acme:2", NULL}, {"a,crash,b", "acme:gpu;cpu:0", "acme:0 acme:1 cpu:0"},
    {"refuse,b", "acme:0", NULL},        {"empty,b", "acme:0", "acme:0"},
    {"a,crash", "acme:0,1", "acme:0"},
};

LOOP_TEST(a_number_that_a_failure_may_have_shifted_is_an_error, 2 * COUNT_OF(numberings)) {
  const char *selector = numberings[_i / 2].selector;
  const char *ids = numberings[_i / 2].ids;
  use_config(format(UNRULY("acme") "drivers = %s\n", numberings[_i / 2].drivers));
  if (_i % 2) setenv("ANYDEV_DEVICE_SELECTOR", selector, 1);
  const char *query = _i % 2 ? "*" : selector;
  if (ids) {
    ck_assert_str_eq(selected_ids(query, 0), ids);
    return;
  }
  ASSERT_ERROR(anydev_device_find(query, &(anydev_device *){NULL}), NO_DEVICE, "have shifted");
  ASSERT_ERROR(anydev_device_select(query, 0, NULL, 0, &(int){0}), NO_DEVICE, selector);
}
