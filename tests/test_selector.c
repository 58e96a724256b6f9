// The selector grammar, and the variables that narrow the device list.
#include "support/harness.h"

#define UUID "abababab-abab-abab-abab-abababababab"
#define EVERYTHING "cuda:0 cuda:1 level_zero:0 opencl:0 opencl:1 opencl:2 cpu:0"

// Fakes under the names of the real backends. opencl:1 is the same card as cuda:0.
static void use_a_workstation(void) {
  use_config(FAKE("cuda") "enabled = yes\ndevices = 2\nuuid0 = ab\npci0 = 0000:01:00.0\n" //
             FAKE("level_zero") "enabled = yes\n"                                         //
             FAKE("opencl") "enabled = yes\ndevices = cpu, gpu, acc\nuuid1 = ab\n");
}

static const struct {
  const char *selector, *ids;
} matches[] = {
    {"*:*", EVERYTHING},
    {"*", EVERYTHING},
    {"", EVERYTHING},
    {"opencl:*", "opencl:0 opencl:1 opencl:2"},
    {"opencl", "opencl:0 opencl:1 opencl:2"},
    {"opencl:gpu", "opencl:1"},
    {"opencl:2,0", "opencl:0 opencl:2"},
    {"opencl:gpu,cpu", "opencl:0 opencl:1"},
    {"*:0", "cuda:0 level_zero:0 opencl:0 cpu:0"},
    {"gpu", "cuda:0 cuda:1 level_zero:0 opencl:1"},
    {"cpu", "opencl:0 cpu:0"},
    {"cpu:*", "cpu:0"},
    {"native_cpu", "cpu:0"},
    {"acc", "opencl:2"},
    {"*:accelerator", "opencl:2"},
    {"opencl:fpga", "opencl:2"},
    {"cpu:*;cuda:1", "cuda:1 cpu:0"},
    {"opencl:1,cuda:0", "cuda:0 opencl:1"},
    {"cuda:0,1,opencl:0,acc", "cuda:0 cuda:1 opencl:0 opencl:2"},
    {"cuda:1,level_zero", "cuda:1 level_zero:0"},
    {"cuda:1,cpu:0", "cuda:1 cpu:0"},
    {"level_zero,cpu", "level_zero:0 opencl:0 cpu:0"},
    {"!gpu", "opencl:0 opencl:2 cpu:0"},
    {"!cuda:*;!opencl:0,1", "level_zero:0 opencl:2 cpu:0"},
    {"!cuda:0;cuda:*", "cuda:1"},
    {"cuda:*;!cuda:0", "cuda:1"},
    {"gpu,!cuda", "level_zero:0 opencl:1"},
    {"cuda:0;!*:*", ""},
    {" 'OpenCL : GPU ; ! CUDA' ", "opencl:1"},
    {"\"cuda:1\"", "cuda:1"},
    {"cuda:1;", "cuda:1"},
    {"opencl:gpu:1", "opencl:1"},
    {"opencl:gpu:0", ""},
    {"opencl:cpu:0,gpu:1", "opencl:0 opencl:1"},
    {"[opencl:1]", "opencl:1"},
    {"[opencl:gpu][opencl:1]", "opencl:1"},
    {"[cuda:0],[opencl:acc:2]", "cuda:0 opencl:2"},
    {"level-zero:0", "level_zero:0"},
    {"ext_oneapi_level_zero:gpu;ext_oneapi_cuda:1", "cuda:1 level_zero:0"},
    {"uuid=" UUID, "cuda:0 opencl:1"},
    {"UUID=GPU-ABABABABABABABABABABABABABABABAB", "cuda:0 opencl:1"},
    {"cuda;!uuid=" UUID, "cuda:1"},
    {"uuid=00000000-0000-0000-0000-000000000000", ""},
    {"pci=0000:01:00.0", "cuda:0"},
    {"pci=00000000:01:00.0,cpu:0", "cuda:0 cpu:0"},
    {"pci=01:00.0", "cuda:0"},
    {"hip:*", ""},
    {"cuda:7", ""},
};

TABLE_TEST(a_selector_picks_from_the_list, matches) {
  use_a_workstation();
  ck_assert_str_eq(selected_ids(matches[_i].selector, 0), matches[_i].ids);
}

TABLE_TEST(a_selector_in_the_variable_narrows_the_list_and_keeps_ids, matches) {
  use_a_workstation();
  setenv("ANYDEV_DEVICE_SELECTOR", matches[_i].selector, 1);
  ck_assert_str_eq(listed_ids(), matches[_i].ids);
}

static const struct {
  const char *selector, *message;
} mistakes[] = {
    {"opncl:0", "position 1: unknown backend \"opncl\"; the nearest name is \"opencl\""},
    {"gpus", "the nearest name is \"gpu\""},
    {"cuda:0;opencl:gup", "position 15: unknown device \"gup\"; the nearest name is \"gpu\""},
    {"cuda:0,opncl", "the nearest name is \"opencl\""},
    {"opencl:1x", "position 8: \"1x\" is not a device number; the nearest is \"1\""},
    {"opencl:0 1", "is not a device number"},
    {"opencl:-1", "unknown device \"-1\""},
    {"opencl:4294967296", "is not a device number"},
    {"opencl:gpu:one", "is not a device number"},
    {"opencl:0:1", "is not a device number"},
    {"opencl:", "a device is missing"},
    {":gpu", "a backend is missing"},
    {"!", "a backend is missing"},
    {"1", "needs a backend"},
    {";", "nothing between the separators"},
    {"level_zero:0.*", "sub-devices, which are unsupported"},
    {"level_zero:*.*.*", "sub-devices, which are unsupported"},
    {"cuda:0,1.1", "sub-devices, which are unsupported"},
    {"[opencl:1", "no closing"},
    {"[opencl:1]x", "unexpected \"x\""},
    {"[opencl:1][cuda:0]", "between different devices"},
    {"uuid=abab", "32 hex digits"},
    {"uuid=" UUID "a", "32 hex digits"},
    {"pci=1", "0000:01:00.0"},
    {"name=x", "use uuid or pci"},
};

TABLE_TEST(a_bad_selector_is_explained, mistakes) {
  use_a_workstation();
  anydev_device *device;
  ASSERT_ERROR(anydev_device_find(mistakes[_i].selector, &device), CONFIG, mistakes[_i].message);
  ck_assert_str_eq(listed_ids(), EVERYTHING);
}

TEST(a_selector_has_a_length_limit) {
  anydev_device *device;
  ASSERT_OK(anydev_device_find(format("%4096s", "cpu"), &device));
  ASSERT_ERROR(anydev_device_find(format("%4097s", "cpu"), &device), CONFIG, "at most 4096");
}

static const struct {
  const char *backend, *selector, *oneapi, *ids;
  long plugins_loaded;
} choices[] = {
    {"cpu", "", "", "cpu:0", 0},
    {" Level-Zero , native_cpu", "", "", "level_zero:0 cpu:0", 1},
    {"cuda;hip", "", "", "cuda:0 cuda:1", 1},
    {"*", "", "", EVERYTHING, 3},
    {"opencl,cuda", "*:0;level_zero", "", "cuda:0 opencl:0", 2},
    {"", "!opencl:*;!cuda:0", "", "cuda:1 level_zero:0 cpu:0", 2},
    {"", "", "opencl:gpu", "opencl:1", 1},
    {"cuda", "", "opencl:gpu", "cuda:0 cuda:1", 1},
    {"", "cpu:*", "nonsense", "cpu:0", 0},
};

TABLE_TEST(choices_intersect_and_an_excluded_plugin_is_never_loaded, choices) {
  use_a_workstation();
  setenv("ANYDEV_PROBE", "inline", 1); // so that the loads can be counted
  setenv("ANYDEV_BACKEND", choices[_i].backend, 1);
  setenv("ANYDEV_DEVICE_SELECTOR", choices[_i].selector, 1);
  setenv("ONEAPI_DEVICE_SELECTOR", choices[_i].oneapi, 1);
  ck_assert_str_eq(listed_ids(), choices[_i].ids);
  ck_assert_int_eq(fake()->entries, choices[_i].plugins_loaded);
}

// DPC++ sees opencl:1 and opencl:3 of these, as its opencl:0 and opencl:1.
static void use_a_oneapi_workstation(void) {
  use_config(FAKE("level_zero") "enabled = yes\ndevices = 2\n"                        //
             FAKE("opencl") "enabled = yes\ndevices = gpu, cpu, gpu, gpu\n"           //
             "driver0 = NVIDIA CUDA\ndriver2 = AMD Accelerated Parallel Processing\n" //
             FAKE("acme"));
}

static const struct {
  const char *selector, *ids;
} oneapi_matches[] = {
    {"level_zero:*,*.*", "level_zero:0 level_zero:1"},
    {"level_zero:*.*.*", "level_zero:0 level_zero:1"},
    {"LEVEL_ZERO:1.0,1.1", "level_zero:1"},
    {"level_zero:0.*;opencl:1.2.*", "level_zero:0 opencl:3"},
    {"level_zero:*;!level_zero:0.1", "level_zero:1"},
    {"opencl:0", "opencl:1"},
    {"opencl:1,2", "opencl:3"},
    {"[opencl:gpu][opencl:1]", "opencl:3"},
    {"opencl:*;!opencl:0", "opencl:0 opencl:2 opencl:3"},
    {"*:0", "level_zero:0 opencl:1"},
    {"*:cpu;!*:0", "cpu:0"},
    {"native_cpu:0", "cpu:0"},
    {"esimd_emulator:gpu,0;level_zero:1", "level_zero:1"},
    {"offload:*", ""},
    {"level_zero:host,1,-1", "level_zero:1"},
    {"!host:*;!*:gpu", "opencl:1 cpu:0"},
    {";level_zero:1,;", "level_zero:1"},
    {"level_zero:,", ""},
    {"acme,cpu", "opencl:1 acme:0 cpu:0"},
};

TABLE_TEST(oneapis_variable_is_read_as_dpcpp_reads_it, oneapi_matches) {
  use_a_oneapi_workstation();
  setenv("ONEAPI_DEVICE_SELECTOR", oneapi_matches[_i].selector, 1);
  ck_assert_str_eq(listed_ids(), oneapi_matches[_i].ids);
}

LOOP_TEST(our_own_selectors_keep_our_numbers, 2) {
  use_a_oneapi_workstation();
  setenv(_i ? "ANYDEV_DEVICE_SELECTOR" : "ONEAPI_DEVICE_SELECTOR", _i ? "*:0" : "*:*", 1);
  ck_assert_str_eq(selected_ids("*:0", 0), "level_zero:0 opencl:0 acme:0 cpu:0");
  ASSERT_ERROR(anydev_device_find("level_zero:0.*", &(anydev_device *){NULL}), CONFIG, "sub-dev");
}

TEST(a_value_that_neither_library_takes_is_a_mistake) {
  setenv("ONEAPI_DEVICE_SELECTOR", "gpus", 1);
  ASSERT_ERROR(anydev_init(NULL), CONFIG, "ONEAPI_DEVICE_SELECTOR: \"gpus\"");
}

LOOP_TEST(a_backend_list_takes_no_devices, 2) {
  setenv("ANYDEV_BACKEND", _i ? "gpu" : "cpu:0", 1);
  ASSERT_ERROR(anydev_init(NULL), CONFIG, "use ANYDEV_DEVICE_SELECTOR");
  ASSERT_CONTAINS(anydev_last_error(), "ANYDEV_BACKEND: ");
}

TEST(a_choice_that_leaves_nothing_does_not_fall_back) {
  use_config(FAKE("acme") "fail = enumerate\n");
  setenv("ANYDEV_DEVICE_SELECTOR", "gpu", 1);
  ck_assert_str_eq(listed_ids(), "");
  void *pointer;
  ASSERT_ERROR(anydev_alloc(anydev_get_device(), ANYDEV_MEMORY_DEVICE, 1, &pointer), NO_DEVICE,
               "device_selector is \"gpu\" from ANYDEV_DEVICE_SELECTOR");
  ASSERT_CONTAINS(anydev_last_error(), "acme was skipped (the driver is on strike)");
  ck_assert_int_eq(skipped_named("cpu:0")->cause, ANYDEV_SKIP_HIDDEN);
}

TEST(finding_nothing_names_the_selector) {
  anydev_device *device = anydev_default_device();
  ASSERT_ERROR(anydev_device_find("cuda:3", &device), NO_DEVICE, "\"cuda:3\"");
  ck_assert_ptr_null(device);
}

TEST(distinct_keeps_the_first_matching_route) {
  use_a_workstation();
  ck_assert_str_eq(selected_ids("gpu", ANYDEV_SELECT_DISTINCT), "cuda:0 cuda:1 level_zero:0");
  ck_assert_str_eq(selected_ids("opencl:gpu", ANYDEV_SELECT_DISTINCT), "opencl:1");
}

TEST(select_counts_beyond_its_capacity) {
  use_a_workstation();
  anydev_device *devices[2] = {NULL, NULL};
  int count;
  ASSERT_OK(anydev_device_select("gpu", 0, NULL, 0, &count));
  ck_assert_int_eq(count, 4);
  ASSERT_OK(anydev_device_select("gpu", 0, devices, 1, &count));
  ck_assert(count == 4 && devices[0] == device_named("cuda:0") && !devices[1]);
  ASSERT_ERROR(anydev_device_select("gpu", 2, devices, 1, &count), INVALID_ARGUMENT, "flags");
}

TEST(a_number_is_not_taken_for_a_slip_in_a_short_name) {
  use_config(FAKE("a") "devices = 4\n" FAKE("b1"));
  ck_assert_str_eq(selected_ids("a:3,1", 0), "a:1 a:3");
}
