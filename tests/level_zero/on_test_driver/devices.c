// Listing devices, and the state of the driver.
#include <level_zero/ze_api.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "level_zero/on_test_driver/rig.h"

TABLE_TEST(every_device_is_described_in_every_api_version, api_versions) {
  configure(api_versions[_i], "");
  ck_assert_str_eq(listed_ids(), "level_zero:0 level_zero:1 cpu:0");
  const anydev_device_info *first = anydev_device_get_info(device_named("level_zero:0"));
  const anydev_device_info *second = anydev_device_get_info(device_named("level_zero:1"));
  ck_assert(first->type == ANYDEV_DEVICE_GPU && first->memory_bytes == DRIVER_MEMORY_BYTES);
  ck_assert(first->has_fp64 && first->has_native_shared && !second->has_fp64 &&
            !second->has_native_shared);
  ck_assert(first->compute_units == 16 && first->max_group_size == 256 &&
            second->duplicate_of == -1);
  ck_assert_str_eq(first->driver_version, format("1.2.3 (API 1.%d)", api_versions[_i]));
  ck_assert_str_eq(second->pci_address, api_versions[_i] >= 3 ? "0000:4e:00.0" : "");
  ck_assert_str_eq(selected_ids("uuid=7e570000-0000-0000-0000-000000000001", 0), "level_zero:1");
  ck_assert_int_eq(driver->violations, 0);
}

LOOP_TEST(optional_features_need_their_extension_and_all_of_its_operations, 2) {
  enum {
    SUB_GROUP_EXTRAS = ANYDEV_FEATURE_SUB_GROUP_SHUFFLE | ANYDEV_FEATURE_SUB_GROUP_BALLOT,
    OPTIONAL = SUB_GROUP_EXTRAS | ANYDEV_FEATURE_FLOAT_ATOMICS
  };
  if (_i) setenv("ZE_TEST_FEATURES", "1", 1);
  configure(3, "");
  uint64_t first = anydev_device_get_info(device_named("level_zero:0"))->features;
  uint64_t second = anydev_device_get_info(device_named("level_zero:1"))->features;
  ck_assert_uint_eq(first & OPTIONAL, _i ? OPTIONAL : 0);
  ck_assert_uint_eq(second & OPTIONAL, _i ? SUB_GROUP_EXTRAS : 0);
  ck_assert(!(first & (ANYDEV_FEATURE_INT64_ATOMICS | ANYDEV_FEATURE_PRINTF)));
  ck_assert(first & ANYDEV_FEATURE_IMAGES && !(second & ANYDEV_FEATURE_IMAGES));
  ck_assert_int_eq(driver->violations, 0);
}

LOOP_TEST(newer_calls_are_used_only_when_the_driver_has_them, 3) {
  // The old loader's parameter check refuses the in-order flag.
  bool is_checked = _i != 2;
  if (!is_checked) unsetenv("ZE_ENABLE_PARAMETER_VALIDATION");
  bool is_new = _i != 0;
  start(is_new ? 15 : 3, "");
  ASSERT_OK(anydev_fill(queue, allocate(device, ANYDEV_MEMORY_DEVICE, 4), "", 1, 4));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_int_eq(driver->barriers == 0, is_new && (has_new_loader() || !is_checked));
  ck_assert_int_eq(driver->list_syncs > 0, is_new && has_new_loader());
  ck_assert_int_eq(driver->new_inits > 0, is_new && has_new_loader());
}

static const struct {
  int api_minor;
  const char *variable;
} memory_queries[] = {
    {3, "UNUSED"}, {3, "ZES_ENABLE_SYSMAN"}, {15, "ZE_TEST_USABLE_MEMORY"}, {15, "UNUSED"}};

TABLE_TEST(free_memory_comes_from_whichever_query_there_is, memory_queries) {
  // The new loader's lifetime check does not know the handles of memory modules.
  unsetenv("ZE_ENABLE_HANDLE_LIFETIME");
  setenv(memory_queries[_i].variable, "1", 1);
  start(memory_queries[_i].api_minor, "");
  allocate(device, ANYDEV_MEMORY_DEVICE, 8 << 20);
  uint64_t bytes;
  ASSERT_OK(anydev_device_available_memory(device, &bytes));
  bool is_known = _i == 1 || _i == 2 || (_i == 3 && has_new_loader());
  ck_assert_uint_eq(bytes, is_known ? DRIVER_MEMORY_BYTES - (8 << 20) : ANYDEV_UNKNOWN_BYTES);
  ck_assert_int_eq(driver->violations, 0);
}

LOOP_TEST(a_lost_device_stays_lost_and_spares_its_neighbour, 2) {
  start(_i ? 15 : 3, "");
  void *word = allocate(device, ANYDEV_MEMORY_DEVICE, 4);
  ASSERT_OK(anydev_fill(queue, word, "", 1, 4));
  driver->is_lost = true;
  ASSERT_ERROR(anydev_queue_sync(queue), DEVICE_LOST, "ZE_RESULT_ERROR_DEVICE_LOST");
  ASSERT_ERROR(anydev_fill(queue, word, "", 1, 4), DEVICE_LOST, "level_zero:0");
  ASSERT_ERROR(anydev_queue_sync(queue), DEVICE_LOST, "level_zero:0");
  ASSERT_OK(anydev_free(word));
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert_int_eq(driver->live_bytes, 0);
  anydev_queue *healthy = anydev_default_queue(device_named("level_zero:1"));
  word = allocate(anydev_queue_device(healthy), ANYDEV_MEMORY_DEVICE, 4);
  ASSERT_OK(anydev_fill(healthy, word, &(uint32_t){3}, 4, 4));
  ck_assert_uint_eq(word_at(healthy, word), 3);
}

static const struct {
  const char *variable, *value, *keys, *reason;
} absences[] = {
    {"UNUSED", "", "loader = libze_loader.so.999", "no Level Zero loader (Debian's is libze1)"},
    {"ZE_ENABLE_ALT_DRIVERS", "/nonexistent.so", "", "found no driver"},
    {"ZE_TEST_DEVICES", "0", "", "found no GPU"},
};

TABLE_TEST(with_no_loader_driver_or_gpu_the_plugin_is_skipped, absences) {
  setenv(absences[_i].variable, absences[_i].value, 1);
  configure(3, absences[_i].keys);
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ASSERT_CONTAINS(skipped_named("level_zero")->reason, absences[_i].reason);
}

// ---- The test driver's own checks

TEST(the_test_driver_refuses_what_a_gpu_might) {
  start(3, "");
  capture_stderr();
  ze_device_compute_properties_t untyped = {0};
  ck_assert(zeDeviceGetComputeProperties(native_device().device, &untyped) != ZE_RESULT_SUCCESS);
  volatile char *memory = allocate(device, ANYDEV_MEMORY_DEVICE, 1);
  pid_t child = fork();
  if (child == 0) {
    signal(SIGSEGV, SIG_DFL);
    _exit(*memory);
  }
  int ending;
  ck_assert(waitpid(child, &ending, 0) == child && WIFSIGNALED(ending) &&
            WTERMSIG(ending) == SIGSEGV);
}
