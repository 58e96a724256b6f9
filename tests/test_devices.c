// Loading plugins, the device list, the current device, errors and logging.
#include <elf.h>
#include <pthread.h>
#include <sys/stat.h>

#include "support/harness.h"

// ---- Plugins

static void assert_only_bad_is_skipped(const char *section, const char *reason) {
  use_config(format("%s\n" FAKE("good"), section));
  ck_assert_str_eq(listed_ids(), "good:0 cpu:0");
  ck_assert_int_eq(skipped_named("bad")->cause, ANYDEV_SKIP_FAILED);
  ASSERT_CONTAINS(skipped_named("bad")->reason, reason);
  ck_assert_str_eq(anydev_last_error(), "");
}

static const struct {
  const char *section, *reason;
} bad_plugins[] = {
    {"[plugin bad]\npath = absent.so", "absent.so: No such file"},
    {"[plugin bad]\npriority = 3", "test.conf:1: [plugin bad] has no path"},
    {"[plugin bad]\nenabled = no", "is its name misspelt?"},
    {"[plugin bad]\npath = /tmp", "is not a regular file"},
    {"[plugin bad]\npath = test.conf", "is not a shared library"},
    {"[plugin bad]\npath = " CORE_LIBRARY, "does not export anydev_plugin_entry"},
    {FAKE("bad") "fail = enumerate", "the driver is on strike"},
    {FAKE("bad") "fail = silently", "returned ANYDEV_ERROR_BACKEND and gave no reason"},
    {FAKE("bad") "devices = 0", "found no device"},
    {FAKE("bad") "devices = 2000000000", "more than the limit of 256 devices"},
};

TABLE_TEST(a_bad_plugin_is_skipped_with_its_reason, bad_plugins) {
  assert_only_bad_is_skipped(bad_plugins[_i].section, bad_plugins[_i].reason);
}

LOOP_TEST(a_truncated_plugin_is_skipped, 6) {
  size_t size;
  const char *library = read_file(FAKE_PLUGIN, &size);
  const size_t lengths[] = {0, 20, 100, 5000, size / 2, size - 1};
  write_bytes("cut.so", library, lengths[_i]);
  assert_only_bad_is_skipped("[plugin bad]\npath = cut.so", "truncated");
}

LOOP_TEST(a_plugin_for_another_architecture_is_skipped, 2) {
  size_t size;
  char *library = (char *)read_file(FAKE_PLUGIN, &size);
  library[_i ? EI_CLASS : offsetof(Elf64_Ehdr, e_machine)] ^= 3;
  write_bytes("foreign.so", library, size);
  assert_only_bad_is_skipped("[plugin bad]\npath = foreign.so", "another architecture");
}

TEST(a_fifo_as_a_plugin_does_not_hang) {
  ck_assert(mkfifo(scratch_path("pipe.so"), 0600) == 0);
  assert_only_bad_is_skipped("[plugin bad]\npath = pipe.so", "not a regular file");
}

TEST(a_disabled_plugin_is_not_loaded) {
  use_config(FAKE("acme") "enabled = off\nprobe = inline\n");
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ck_assert_int_eq(fake()->entries, 0);
  ck_assert_int_eq(skipped_named("acme")->cause, ANYDEV_SKIP_DISABLED);
  ASSERT_CONTAINS(skipped_named("acme")->reason, "test.conf:3");
}

TEST(a_device_that_cannot_open_spares_the_others) {
  use_config(FAKE("acme") "fail = open\nname0 = Toaster\n");
  void *pointer;
  ASSERT_ERROR(anydev_alloc(device_named("acme"), ANYDEV_MEMORY_HOST, 1, &pointer), BACKEND,
               "acme:0: Toaster is switched off");
  ASSERT_OK(anydev_free(allocate(device_named("cpu:0"), ANYDEV_MEMORY_HOST, 1)));
}

// ---- The list

TEST(indices_are_dense_and_listing_opens_nothing) {
  use_config(FAKE("b") "devices = 2\n" FAKE("a") FAKE("z") "priority = 51\n");
  ck_assert_str_eq(listed_ids(), "z:0 a:0 b:0 b:1 cpu:0");
  anydev_device *device;
  for (int i = 0; i < 5; i++) {
    ASSERT_OK(anydev_device_from_index(i, &device));
    ASSERT_OK(anydev_set_device(device));
    ASSERT_OK(anydev_device_sync(device));
    ck_assert_int_eq(anydev_device_to_index(device), i);
    ck_assert_uint_eq(stats_of(device).reserved_bytes, 0);
  }
  ASSERT_ERROR(anydev_device_from_index(5, &device), NO_DEVICE, "index 5");
  ASSERT_ERROR(anydev_device_from_index(-1, &device), NO_DEVICE, "index -1");
  ck_assert_int_eq(fake()->opens, 0);
}

TEST(devices_beyond_the_limit_are_skipped) {
  use_config(FAKE("acme") "devices = 256\n");
  int count;
  ASSERT_OK(anydev_device_count(&count));
  ck_assert_int_eq(count, 256);
  ASSERT_CONTAINS(skipped_named("cpu:0")->reason, "limit of 256");
  ASSERT_OK(anydev_free(allocate(device_named("acme:255"), ANYDEV_MEMORY_DEVICE, 1)));
}

static const struct {
  const char *devices, *id;
} preferences[] = {{"acc, cpu, gpu, gpu", "acme:2"},
                   {"custom, acc, cpu, cpu", "acme:2"},
                   {"custom, acc", "acme:0"}};

TABLE_TEST(the_default_is_a_gpu_then_a_cpu_then_the_first, preferences) {
  use_config(
      format("[anydev]\nbackend = acme\n" FAKE("acme") "devices = %s", preferences[_i].devices));
  ck_assert_str_eq(anydev_device_get_info(anydev_default_device())->id, preferences[_i].id);
}

#define SLOT "0000:01:00.0"
static const struct {
  const char *keys;
  int duplicate_of[3];
} identities[] = {
    {"", {-1, -1, -1}},
    {"uuid0 = a1\nuuid1 = b2\nuuid2 = a1", {-1, -1, 0}},
    {"uuid0 = a1\nuuid1 = a1\nuuid2 = a1", {-1, 0, 0}},
    {"uuid0 = 00\nuuid1 = 00", {-1, -1, -1}},
    {"uuid0 = ff\nuuid1 = ff", {-1, -1, -1}},
    {"pci1 = " SLOT "\npci2 = 00000000:01:00.0\nuuid2 = a1", {-1, -1, 1}},
    {"pci0 = 01:00.0\npci1 = 01:00.0", {-1, -1, -1}},
    {"pci0 = " SLOT "\npci1 = " SLOT "\nuuid0 = a1\nuuid1 = b2", {-1, -1, -1}},
    {"pci0 = " SLOT "\npci1 = " SLOT "\nuuid1 = a1\nuuid2 = a1", {-1, 0, 0}},
    {"pci0 = " SLOT "\npci1 = " SLOT "\npci2 = " SLOT "\nuuid1 = a1\nuuid2 = b2", {-1, 0, -1}},
};

TABLE_TEST(duplicates_need_a_real_uuid_or_an_undisputed_address, identities) {
  use_config(format(FAKE("acme") "devices = 3\n%s", identities[_i].keys));
  for (int i = 0; i < 3; i++) {
    const anydev_device_info *info = anydev_device_get_info(device_named(format("acme:%d", i)));
    ck_assert_int_eq(info->duplicate_of, identities[_i].duplicate_of[i]);
  }
}

#define TWO_ROUTES_TO_THE_HOST \
  FAKE("acme") "devices = cpu, cpu, cpu\nhost0 = yes\nhost2 = yes\nuuid0 = a1\nuuid2 = b2\n"

TEST(the_hosts_processor_is_best_reached_without_a_driver) {
  use_config(TWO_ROUTES_TO_THE_HOST);
  anydev_device *cpu = device_named("cpu:0");
  ck_assert_int_eq(anydev_device_get_info(device_named("acme:0"))->duplicate_of, 3);
  ck_assert_int_eq(anydev_device_get_info(device_named("acme:2"))->duplicate_of, 3);
  ck_assert_ptr_eq(device_named("acme:0,2;cpu:0"), cpu);
  ck_assert_str_eq(selected_ids("*", ANYDEV_SELECT_DISTINCT), "acme:1 cpu:0");
  anydev_device *ranked;
  ASSERT_OK(anydev_device_for_rank("!acme:1", 0, &ranked));
  ck_assert_ptr_eq(ranked, cpu);
}

TEST(without_that_route_the_first_other_is_preferred) {
  use_config("[anydev]\nbackend = acme\n" TWO_ROUTES_TO_THE_HOST);
  ck_assert_ptr_eq(anydev_default_device(), device_named("acme:0"));
  ck_assert_int_eq(anydev_device_get_info(device_named("acme:2"))->duplicate_of, 0);
}

TEST(a_route_is_no_duplicate_of_a_hidden_one) {
  use_config("[anydev]\ndevice_selector = b\n" FAKE("a") "uuid0 = a1\n" FAKE("b") "uuid0 = a1\n");
  ck_assert_int_eq(anydev_device_get_info(anydev_default_device())->duplicate_of, -1);
}

// ---- Threads and errors

static void *get_then_fail(void *unused) {
  (void)unused;
  anydev_device *device = anydev_get_device();
  bool had_no_error = !*anydev_last_error();
  anydev_set_device(device_named("acme:1"));
  anydev_free(&device);
  return had_no_error ? device : NULL;
}

TEST(each_thread_has_its_own_device_and_error) {
  use_config(FAKE("acme") "devices = 2\n");
  ASSERT_OK(anydev_set_device(device_named("cpu:0")));
  ASSERT_ERROR(anydev_set_device(NULL), INVALID_ARGUMENT, "anydev_set_device: device is NULL");
  pthread_t thread;
  void *seen;
  ck_assert(!pthread_create(&thread, NULL, get_then_fail, NULL) && !pthread_join(thread, &seen));
  ck_assert_ptr_eq(seen, anydev_default_device());
  ck_assert_ptr_eq(anydev_get_device(), device_named("cpu:0"));
  ASSERT_CONTAINS(anydev_last_error(), "anydev_set_device");
}

static void *get_default_queue(void *unused) {
  (void)unused;
  return anydev_default_queue(anydev_get_device());
}

TEST(racing_threads_start_the_library_and_open_a_device_once) {
  use_config(FAKE("acme"));
  pthread_t threads[8];
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    ck_assert(!pthread_create(&threads[i], NULL, get_default_queue, NULL));
  }
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    void *queue;
    ck_assert(!pthread_join(threads[i], &queue) && queue && queue == get_default_queue(NULL));
  }
  ck_assert(fake()->entries == 1 && fake()->opens == 1 && fake()->live_queues == 1);
}

TEST(null_is_never_the_default_and_may_be_destroyed) {
  void *pointer;
  anydev_queue *queue = anydev_default_queue(anydev_default_device());
  anydev_event *event;
  anydev_program *program;
  anydev_kernel *kernel;
  anydev_range range = anydev_range_1d(1);
  const anydev_status results[] = {
      anydev_device_count(NULL),
      anydev_device_find(NULL, &(anydev_device *){NULL}),
      anydev_device_sync(NULL),
      anydev_device_available_memory(NULL, &(uint64_t){0}),
      anydev_alloc(NULL, ANYDEV_MEMORY_HOST, 1, &pointer),
      anydev_alloc(anydev_default_device(), ANYDEV_MEMORY_HOST, 1, NULL),
      anydev_alloc(anydev_default_device(), (anydev_memory_kind)3, 1, &pointer),
      anydev_pointer_query(NULL, &(anydev_pointer_info){0}),
      anydev_queue_alloc(NULL, ANYDEV_MEMORY_HOST, 1, &pointer),
      anydev_queue_free(NULL, NULL),
      anydev_pool_trim(NULL),
      anydev_pool_get_stats(anydev_default_device(), &(anydev_pool_stats){0}),
      anydev_queue_create(NULL, 0, &(anydev_queue *){NULL}),
      anydev_queue_create(anydev_default_device(), 64, &(anydev_queue *){NULL}),
      anydev_queue_sync(NULL),
      anydev_copy(NULL, &pointer, &event, 1),
      anydev_fill(NULL, &pointer, "", 1, 1),
      anydev_event_record(NULL, &event),
      anydev_event_wait(NULL, 0),
      anydev_queue_wait_event(queue, NULL),
      anydev_program_create(NULL, ANYDEV_FORMAT_OPENCL_C, "x", 0, NULL, &program),
      anydev_program_create(anydev_default_device(), ANYDEV_FORMAT_OPENCL_C, NULL, 0, NULL,
                            &program),
      anydev_kernel_get(NULL, "x", &kernel),
      anydev_launch(queue, NULL, &range, NULL, 0),
  };
  for (size_t i = 0; i < COUNT_OF(results); i++) {
    ck_assert_msg(results[i] == ANYDEV_ERROR_INVALID_ARGUMENT, "call %zu gave %d", i, results[i]);
  }
  ck_assert(!anydev_default_queue(NULL) && !anydev_queue_device(NULL));
  ck_assert(!anydev_device_get_info(NULL) && anydev_device_to_index(NULL) == -1);
  ck_assert(!anydev_queue_destroy(NULL) && !anydev_event_destroy(NULL) &&
            !anydev_program_destroy(NULL));
}

TEST(statuses_and_the_version_have_names) {
  ck_assert_str_eq(anydev_status_name(ANYDEV_OK), "ANYDEV_OK");
  ck_assert_str_eq(anydev_status_name(ANYDEV_ERROR_BACKEND), "ANYDEV_ERROR_BACKEND");
  ck_assert_str_eq(anydev_status_name((anydev_status)99), "ANYDEV_ERROR_UNKNOWN");
  ck_assert_str_eq(anydev_version(), format("%d.%d.%d", ANYDEV_VERSION_MAJOR, ANYDEV_VERSION_MINOR,
                                            ANYDEV_VERSION_PATCH));
}

TEST(only_a_single_known_feature_has_a_name) {
  ck_assert_str_eq(anydev_feature_name(ANYDEV_FEATURE_OPENCL_C_3), "opencl_c_3");
  ck_assert_str_eq(anydev_feature_name(ANYDEV_FEATURE_PRINTF), "printf");
  ck_assert(!anydev_feature_name(0) && !anydev_feature_name(3));
  ck_assert(!anydev_feature_name((uint64_t)1 << 63));
}

// ---- Logging

static void append_message(anydev_log_level level, const char *message, void *log) {
  *(const char **)log = format("%s%d %s\n", *(const char **)log, level, message);
}

TEST(each_log_callback_hears_its_levels_until_removed) {
  use_config(FAKE("acme") "fail = enumerate\n");
  const char *errors = capture_stderr();
  const char *warnings = "";
  const char *everything = "";
  ASSERT_OK(anydev_log_add(ANYDEV_LOG_WARNING, append_message, &warnings));
  ASSERT_OK(anydev_log_add(ANYDEV_LOG_DEBUG, append_message, &everything));
  ASSERT_OK(anydev_init(NULL));
  ASSERT_CONTAINS(warnings, "0 skipped acme: the driver is on strike\n");
  ck_assert(!strstr(warnings, "loaded") && strstr(everything, "1 loaded plugin cpu"));
  ASSERT_OK(anydev_log_remove(append_message, &everything));
  ASSERT_ERROR(anydev_log_remove(append_message, &everything), INVALID_ARGUMENT, "no log callback");
  ck_assert(anydev_default_queue(anydev_default_device()) && !strstr(everything, "opened"));
  ck_assert_str_eq(read_file(errors, NULL), "");
}

TEST(verbose_prints_what_was_loaded_chosen_and_run) {
  use_config(FAKE("acme") "name0 = Red\x1b[31m\xc2\x9b\ndelay_ms = 2\n");
  setenv("ANYDEV_VERBOSE", "1", 1);
  const char *errors = capture_stderr();
  anydev_queue *queue = anydev_default_queue(anydev_default_device());
  anydev_event *start = record(queue);
  ASSERT_OK(
      anydev_fill(queue, allocate(anydev_default_device(), ANYDEV_MEMORY_DEVICE, 64), "", 1, 64));
  uint64_t elapsed;
  ASSERT_OK(anydev_event_elapsed(start, record(queue), &elapsed));
  const char *log = read_file(errors, NULL);
  ASSERT_CONTAINS(log, "anydev: loaded plugin acme");
  ASSERT_CONTAINS(log, "anydev: the default device is acme:0");
  ASSERT_CONTAINS(log, "anydev: acme:0: fill of 64 bytes took ");
  ck_assert(!strchr(log, '\x1b') && !strchr(log, '\x9b'));
}
