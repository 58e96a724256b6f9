// Pretended OpenCL drivers, of two GPUs each, that all need one large library.
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/dependencies.h"
#include "rig.h"

#define FOUR_GPUS "opencl:0 opencl:1 opencl:2 opencl:3"

static void install(const char *library, const char *name) {
  write_text(format("vendors/%s.icd", name), copy_file(library, format("%s.so", name)));
}

static void start(void) {
  use_config("[plugin opencl]\nenabled = yes\n");
  install(BULKY_ICD, "a");
  install(BULKY_ICD, "z");
  setenv("OCL_ICD_VENDORS", scratch_path("vendors"), 1);
  setenv("BULKY_TALLY", scratch_path("tally"), 1);
  setenv("BULKY_DEED", "", 1);
}

static size_t count_loads(void) {
  return strlen(read_file(scratch_path("tally"), NULL));
}

TEST(a_large_library_is_loaded_once_for_all_of_its_drivers) {
  install(FAULTY_ICD, "small");
  ck_assert_str_eq(selected_ids("gpu", 0), FOUR_GPUS " opencl:4 opencl:5");
  ck_assert_uint_eq(count_loads(), 1);
}

TEST(more_drivers_than_a_cohort_holds_form_another) {
  for (int i = 0; i < 16; i++) {
    install(BULKY_ICD, format("more-%d", i));
  }
  ck_assert(device_named("opencl:35"));
  ck_assert_uint_eq(count_loads(), 2);
}

TEST(each_answer_of_a_cohort_is_cached) {
  pid_t child = fork();
  if (child == 0) _exit(strcmp(selected_ids("gpu", 0), FOUR_GPUS));
  int status;
  ck_assert(waitpid(child, &status, 0) == child && status == 0);
  ck_assert_str_eq(selected_ids("gpu", 0), FOUR_GPUS);
  ck_assert_uint_eq(count_loads(), 1);
}

// One that fails is asked again alone, unless it hung.
static const struct {
  const char *deed, *reason;
  size_t loads;
} broken[] = {{"crash", "crashed with SIGSEGV", 2},
              {"print-exit", "exited with status 3; it last printed: last words", 2},
              {"kill-group", "crashed with SIGTERM", 2},
              {"kill-parent", "the helper was killed", 2},
              {"scribble", "it is no OpenCL driver", 2},
              {"spawn-daemon-hang", "timed out after 2000 ms", 1}};

TABLE_TEST(a_broken_member_costs_only_its_own_devices, broken) {
  setenv("ANYDEV_PROBE_TIMEOUT_MS", broken[_i].loads == 1 ? "2000" : "", 1);
  install(BULKY_UNRULY, broken[_i].deed);
  ck_assert_str_eq(selected_ids("gpu", 0), FOUR_GPUS);
  ASSERT_CONTAINS(skipped_named("opencl")->reason, broken[_i].reason);
  ck_assert_uint_eq(count_loads(), broken[_i].loads);
}

static const char *const deeds[] = {"abort", "hang", "thread", "spoil"};

TABLE_TEST(drivers_are_asked_alone_if_their_library_cannot_be_shared, deeds) {
  setenv("BULKY_DEED", deeds[_i], 1);
  ck_assert_str_eq(selected_ids("gpu", 0), FOUR_GPUS);
  ck_assert_uint_eq(count_loads(), 3);
}

static const char *large_needs_of(const char *name) {
  char *found = os_large_dependencies(name, 8 << 20);
  const char *text = format("%s", found ? found : "");
  free(found);
  return text;
}

TEST(only_a_library_that_leaves_the_search_to_the_loader_shares) {
  ck_assert_str_eq(large_needs_of(BULKY_ICD), BULKY "\n");
  ck_assert_str_eq(large_needs_of(BULKY_ICD_WITH_PATH), "");
  ck_assert_str_eq(large_needs_of(FAULTY_ICD), "");
  ck_assert_str_eq(large_needs_of(scratch_path("vendors")), "");
  ck_assert_str_eq(large_needs_of("libno-such-driver.so"), "");
}

TEST(a_damaged_library_names_no_wrong_dependency) {
  size_t size;
  char *bytes = (char *)read_file(BULKY_ICD, &size);
  for (size_t at = 0; at < 640; at += 3) {
    bytes[at] = (char)~bytes[at];
    const char *needs =
        large_needs_of(write_bytes("damaged.so", bytes, at % 2 ? size : size * at / 640));
    ck_assert(!needs[0] || strcmp(needs, BULKY "\n") == 0);
    bytes[at] = (char)~bytes[at];
  }
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, start, NULL);
}
