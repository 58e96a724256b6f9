#include "harness.h"

#include <dlfcn.h>
#include <errno.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[] = "/tmp/anydev-test-XXXXXX";
static const char *scratch;

// What a test has been handed. It stays reachable, so that leak checks see only the library's.
static struct kept {
  struct kept *next;
  void *object;
} * kept_objects;

static void *keep(void *object) {
  struct kept *entry = malloc(sizeof *entry);
  if (!entry || !object) abort();
  *entry = (struct kept){kept_objects, object};
  kept_objects = entry;
  return object;
}

// Passing checks stay out of libcheck, which would write a record of each.
void check_status(anydev_status actual, anydev_status expected, const char *mention,
                  const char *call, int line) {
  if (actual != expected) {
    ck_abort_msg("line %d: %s gave %s, not %s: %.1500s", line, call, anydev_status_name(actual),
                 anydev_status_name(expected), anydev_last_error());
  }
  check_contains(anydev_last_error(), mention, line);
}

void check_contains(const char *text, const char *part, int line) {
  if (!strstr(text, part)) ck_abort_msg("line %d: \"%s\" is not in: %.1500s", line, part, text);
}

const char *format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  char *text;
  if (vasprintf(&text, pattern, arguments) < 0) abort();
  va_end(arguments);
  return keep(text);
}

const char *scratch_path(const char *name) {
  return format("%s/%s", scratch, name);
}

const char *write_bytes(const char *name, const void *data, size_t size) {
  const char *path = scratch_path(name);
  for (const char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
    ck_assert(mkdir(format("%.*s", (int)(slash - path), path), 0700) == 0 || errno == EEXIST);
  }
  FILE *file = fopen(path, "wb");
  ck_assert(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
  return path;
}

const char *write_text(const char *name, const char *text) {
  return write_bytes(name, text, strlen(text));
}

const char *read_file(const char *path, size_t *size) {
  struct stat status;
  fflush(NULL);
  FILE *file = fopen(path, "rb");
  ck_assert_msg(file && stat(path, &status) == 0, "cannot read %s", path);
  char *data = keep(calloc(1, (size_t)status.st_size + 1));
  size_t count = fread(data, 1, (size_t)status.st_size, file);
  fclose(file);
  if (size) *size = count;
  return data;
}

void use_config(const char *text) {
  setenv("ANYDEV_CONFIG", format("%s:%s", ONLY_CPU_CONFIG, write_text("test.conf", text)), 1);
}

struct fake_control *fake(void) {
  struct fake_control *control = dlsym(dlopen(FAKE_PLUGIN, RTLD_NOW), "fake_control");
  if (!control) abort();
  return control;
}

const char *selected_ids(const char *selector, unsigned flags) {
  anydev_device *devices[256];
  int count;
  ASSERT_OK(anydev_device_select(selector, flags, devices, COUNT_OF(devices), &count));
  const char *ids = "";
  for (int i = 0; i < count; i++) {
    ids = format("%s%s%s", ids, i ? " " : "", anydev_device_get_info(devices[i])->id);
  }
  return ids;
}

const char *listed_ids(void) {
  return selected_ids("*", 0);
}

anydev_device *device_named(const char *selector) {
  anydev_device *device;
  ASSERT_OK(anydev_device_find(selector, &device));
  return device;
}

const anydev_skipped *skipped_named(const char *name) {
  int count;
  ASSERT_OK(anydev_skipped_count(&count));
  while (count--) {
    if (strcmp(anydev_skipped_get(count)->name, name) == 0) return anydev_skipped_get(count);
  }
  return NULL;
}

anydev_pool_stats stats_of(anydev_device *device) {
  anydev_pool_stats stats = {.struct_size = sizeof stats};
  ASSERT_OK(anydev_pool_get_stats(device, &stats));
  return stats;
}

void *allocate(anydev_device *device, anydev_memory_kind kind, size_t size) {
  void *pointer;
  ASSERT_OK(anydev_alloc(device, kind, size, &pointer));
  return pointer;
}

void assert_copy_crosses(anydev_device *from, anydev_device *to, size_t size) {
  unsigned char *sent = calloc(2, size + 2);
  ck_assert(sent);
  unsigned char *received = sent + size + 2;
  for (size_t i = 1; i <= size; i++) {
    sent[i] = (unsigned char)(size + i + (i >> 8) + (i >> 16));
  }
  char *source = allocate(from, ANYDEV_MEMORY_DEVICE, size + 3);
  char *target = allocate(to, ANYDEV_MEMORY_DEVICE, size + 2);
  ASSERT_OK(anydev_copy(anydev_default_queue(from), source + 3, sent + 1, size));
  ASSERT_OK(anydev_fill(anydev_default_queue(to), target, "", 1, size + 2));
  ASSERT_OK(anydev_copy(anydev_default_queue(to), target + 1, source + 3, size));
  ASSERT_OK(anydev_copy(anydev_default_queue(to), received, target, size + 2));
  ck_assert(memcmp(sent, received, size + 2) == 0);
  ASSERT_OK(anydev_free(source));
  ASSERT_OK(anydev_free(target));
  free(sent);
}

anydev_queue *create_queue(anydev_device *device) {
  anydev_queue *queue;
  ASSERT_OK(anydev_queue_create(device, 0, &queue));
  return queue;
}

anydev_event *record(anydev_queue *queue) {
  anydev_event *event;
  ASSERT_OK(anydev_event_record(queue, &event));
  return keep(event);
}

anydev_kernel *host_kernel(anydev_device *device, anydev_host_function function, void *user_data) {
  anydev_host_kernel table = {sizeof table, "test", function, NULL, 0, user_data};
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(
      anydev_program_create(device, ANYDEV_FORMAT_HOST, &table, sizeof table, NULL, &program));
  ASSERT_OK(anydev_kernel_get(keep(program), "test", &kernel));
  return kernel;
}

const char *capture_stderr(void) {
  const char *path = write_text("stderr", "");
  ck_assert(freopen(path, "a", stderr));
  return path;
}

static void isolate_test(void) {
  static const char *const variables[] = {
      "ANYDEV_BACKEND",         "ANYDEV_DEVICE_SELECTOR", "ANYDEV_VERBOSE",
      "ONEAPI_DEVICE_SELECTOR", "XDG_CONFIG_HOME",        "XDG_CACHE_HOME",
      "ANYDEV_CACHE_DIR",       "ANYDEV_PROBE",           "ANYDEV_PROBE_TIMEOUT_MS",
      "ANYDEV_COMPILER",        "ANYDEV_ISOLATE",         "ANYDEV_HANG_TIMEOUT_MS"};
  for (size_t i = 0; i < COUNT_OF(variables); i++) {
    unsetenv(variables[i]);
  }
  scratch = mkdtemp((char *)format("%s/XXXXXX", root));
  ck_assert(scratch);
  setenv("HOME", scratch, 1);
  setenv("ANYDEV_CONFIG", ONLY_CPU_CONFIG, 1);
}

// Exit would wait as long as it may for work that a test has left held up.
static void let_fake_finish(void) {
  if (dlopen(FAKE_PLUGIN, RTLD_NOW | RTLD_NOLOAD)) fake()->is_held = false;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
  (void)status;
  (void)type;
  (void)place;
  return remove(path);
}

TCase *all_tests(void) {
  static TCase *tests;
  if (!tests) tests = tcase_create("all");
  return tests;
}

int main(void) {
  if (!mkdtemp(root)) return EXIT_FAILURE;
  Suite *suite = suite_create(program_invocation_short_name);
  TCase *tests = all_tests();
  tcase_set_timeout(tests, 120);
  tcase_add_checked_fixture(tests, isolate_test, let_fake_finish);
  if (add_tests) add_tests(tests);
  suite_add_tcase(suite, tests);
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
  srunner_free(runner);
  nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
