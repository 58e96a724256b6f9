// The real PoCL and Oclgrind, found as a loader would find them, and beside broken drivers.
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

static void start(void) {
  use_config("[plugin opencl]\nenabled = yes\n");
  write_text("vendors/pocl.icd", " libpocl.so.2\r\n");
  setenv("OCL_ICD_VENDORS", scratch_path("vendors"), 1);
}

static void run_a_kernel_on(anydev_device *device) {
  anydev_program *program;
  anydev_kernel *kernel;
  int *number = allocate(device, ANYDEV_MEMORY_SHARED, sizeof *number);
  anydev_range range = anydev_range_1d(1);
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C,
                                  "kernel void set(global int *x) { *x = 42; }", 0, NULL,
                                  &program));
  ASSERT_OK(anydev_kernel_get(program, "set", &kernel));
  ASSERT_OK(anydev_launch(anydev_default_queue(device), kernel, &range,
                          (anydev_arg[]){ANYDEV_PTR(number)}, 1));
  ASSERT_OK(anydev_device_sync(device));
  ck_assert_int_eq(*number, 42);
}

static void list_in_another_process(void) {
  pid_t child = fork();
  if (child == 0) _exit(strcmp(listed_ids(), "opencl:0 cpu:0"));
  int status;
  ck_assert(waitpid(child, &status, 0) == child && status == 0);
}

static const struct {
  const char *file, *reason;
} broken[] = {{"crash.so", "crash.so: crashed with SIGSEGV"},
              {"print-exit.so", "exit.so: exited with status 3; it last printed: last words"},
              {"hang.so", "hang.so: timed out after 4000 ms"},
              {"other.so", "other.so: it is no OpenCL driver"}};

TABLE_TEST(a_healthy_driver_beside_a_broken_one_is_fully_usable, broken) {
  setenv("ANYDEV_PROBE_TIMEOUT_MS", strstr(broken[_i].file, "hang") ? "4000" : "", 1);
  write_text("vendors/broken.icd", copy_file(UNRULY_PLUGIN, broken[_i].file));
  ck_assert_str_eq(listed_ids(), "opencl:0 cpu:0");
  ASSERT_CONTAINS(skipped_named("opencl")->reason, broken[_i].reason);
  ASSERT_ERROR(anydev_device_find("opencl:0", &(anydev_device *){NULL}), NO_DEVICE, "shifted");
  run_a_kernel_on(device_named("opencl:cpu"));
}

static const struct {
  const char *fault, *gpus;
  bool is_failure;
} faults[] = {{"none", "opencl:0 opencl:1", false},
              {"old", "opencl:0", false},
              {"half", "", true},
              {"no-memory", "", true}};

TABLE_TEST(a_platform_that_fails_is_not_passed_over_in_silence, faults) {
  write_text("vendors/faulty.icd", FAULTY_ICD);
  setenv("OCL_FAULT", faults[_i].fault, 1);
  ck_assert_str_eq(selected_ids("gpu", 0), faults[_i].gpus);
  ck_assert(!anydev_device_find("opencl:0", &(anydev_device *){NULL}) != faults[_i].is_failure);
}

TEST(an_icd_file_that_leads_nowhere_shifts_no_number) {
  write_text("vendors/absent.icd", "libno-such-driver.so\n");
  write_text("vendors/empty.icd", "");
  write_text("vendors/folder.icd/file", "");
  write_text("vendors/pocl-again.icd", "libpocl.so.2");
  ck_assert_str_eq(selected_ids("opencl:0,1", 0), "opencl:0");
  ASSERT_CONTAINS(skipped_named("opencl")->reason, "no such driver");
}

static const char *path_of_pocl(void) {
  Dl_info library;
  void *function = dlsym(dlopen("libpocl.so.2", RTLD_LAZY), "clGetExtensionFunctionAddress");
  ck_assert(dladdr(function, &library));
  return library.dli_fname;
}

LOOP_TEST(a_driver_is_listed_once_however_it_is_named, 3) {
  ck_assert(symlink(path_of_pocl(), scratch_path("link.so")) == 0);
  if (_i != 1) write_text("vendors/a.icd", path_of_pocl());
  if (_i != 0) write_text("vendors/z.icd", scratch_path("link.so"));
  ck_assert_str_eq(listed_ids(), "opencl:0 cpu:0");
  ASSERT_CONTAINS(skipped_named("opencl")->reason, "the same driver as ");
  run_a_kernel_on(device_named("opencl:0"));
}

TEST(of_two_paths_to_a_driver_the_first_is_listed) {
  write_text("vendors/a.icd", copy_file(FAULTY_ICD, "driver.so"));
  write_text("vendors/z.icd", scratch_path("vendors/../driver.so"));
  ck_assert_str_eq(selected_ids("gpu", 0), "opencl:0 opencl:1");
}

TEST(a_copy_of_a_driver_is_another_driver) {
  write_text("vendors/a.icd", FAULTY_ICD);
  write_text("vendors/b.icd", copy_file(FAULTY_ICD, "copy.so"));
  ck_assert_str_eq(selected_ids("gpu", 0), "opencl:0 opencl:1 opencl:2 opencl:3");
}

static const struct {
  const char *vendor, *address;
} places[] = {{"amd", "0000:c1:03.1"}, {"nvidia", "0010:c1:03.1"}};

TABLE_TEST(a_vendors_own_query_identifies_a_card, places) {
  setenv("OCL_FAULT", places[_i].vendor, 1);
  write_text("vendors/a.icd", FAULTY_ICD);
  write_text("vendors/b.icd", copy_file(FAULTY_ICD, "copy.so"));
  ck_assert_str_eq(anydev_device_get_info(device_named("opencl:0"))->pci_address,
                   places[_i].address);
  ck_assert_int_eq(anydev_device_get_info(device_named("opencl:1"))->duplicate_of, -1);
  ck_assert_int_eq(anydev_device_get_info(device_named("opencl:3"))->duplicate_of, 1);
}

TEST(only_the_driver_that_is_used_is_loaded) {
  setenv("OCL_ICD_VENDORS", ICD_FOLDER "/pocl+oclgrind", 1);
  ck_assert_str_eq(listed_ids(), "opencl:0 opencl:1 cpu:0");
  ck_assert(!is_mapped("libpocl") && !is_mapped("liboclgrind"));
  run_a_kernel_on(device_named("opencl:0"));
  ck_assert(!is_mapped("libpocl") && is_mapped("liboclgrind") && !is_mapped("libOpenCL"));
}

static const struct {
  const char *vendors, *vendor_path, *file_names, *keys;
} ways[] = {{"./vendors/pocl.icd", "", "", ""},
            {"pocl.icd", "vendors", "", ""},
            {"libpocl.so.2", "", "", ""},
            {"", "vendors", "", ""},
            {ICD_FOLDER "/none", "", ":libpocl.so.2:", ""},
            {ICD_FOLDER "/pocl", "", "", "loader = libOpenCL.so.1"}};

TABLE_TEST(the_loaders_variables_are_honoured, ways) {
  ck_assert(chdir(scratch_path("")) == 0);
  setenv("OCL_ICD_VENDORS", ways[_i].vendors, 1);
  setenv("OPENCL_VENDOR_PATH", ways[_i].vendor_path, 1);
  setenv("OCL_ICD_FILENAMES", ways[_i].file_names, 1);
  use_config(format("[plugin opencl]\nenabled = yes\n%s", ways[_i].keys));
  ck_assert_str_eq(listed_ids(), "opencl:0 cpu:0");
  ck_assert(anydev_default_queue(device_named("opencl:0")));
  ck_assert(is_mapped("libOpenCL") == (ways[_i].keys[0] != '\0'));
}

LOOP_TEST(the_cache_follows_icd_files_and_the_drivers_variables, 5) {
  if (_i == 4) use_config("[plugin opencl]\nenabled = yes\nloader = libOpenCL.so.1\n");
  if (_i == 4) write_text("vendors/pocl.icd", "libpocl.so.2\n");
  list_in_another_process();
  const char *oclgrind = read_file(ICD_FOLDER "/oclgrind/driver.icd", NULL);
  if (_i == 0) write_text("vendors/oclgrind.icd", oclgrind);
  if (_i == 1) setenv("POCL_DEVICES", "basic pthread", 1);
  if (_i == 2) write_text("vendors/pocl.icd", oclgrind);
  if (_i >= 3) ck_assert(remove(scratch_path("vendors/pocl.icd")) == 0);
  const char *expected[] = {"opencl:1", "opencl:0 opencl:1", "", "", ""};
  ck_assert_str_eq(selected_ids("opencl:cpu", 0), expected[_i]);
}

TEST(open_refuses_a_device_that_is_not_the_listed_one) {
  setenv("POCL_DEVICES", "pthread", 1);
  anydev_device *device = device_named("opencl");
  setenv("POCL_DEVICES", "basic", 1);
  ASSERT_ERROR(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 1, &(void *){NULL}), NO_DEVICE,
               "opencl:0: the device is not the one that was listed");
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, start, NULL);
}
