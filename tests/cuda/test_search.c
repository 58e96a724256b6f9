// Where NVRTC is looked for. The fake driver poses as CUDA 11, which only pip's old NVRTC serves.
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "on_fake.h"

static const char *old_nvrtc;

static void start(void) {
  old_nvrtc = getenv("TEST_NVRTC");
  unsetenv("VIRTUAL_ENV");
  unsetenv("ANYDEV_PYTHON_PATH");
  setenv("CUDA_FAKE_VERSION", "11080", 1);
}

// Only the compiler is linked, so it does not find its built-ins by itself.
static void install(const char *site, const char *file) {
  const char *path = write_text(format("%s/nvidia/%s", site, file), "");
  ck_assert(unlink(path) == 0 && symlink(old_nvrtc, path) == 0);
}

// In a process of its own, as a later run of a program would.
static anydev_status build_with_nvrtc_11(void) {
  pid_t child = fork();
  if (child == 0) {
    _exit((int)anydev_program_create(device_named("cuda:0"), ANYDEV_FORMAT_CUDA_C,
                                     "static_assert(__CUDACC_VER_MAJOR__ == 11, \"\");", 0, NULL,
                                     &(anydev_program *){NULL}));
  }
  int ending;
  ck_assert(waitpid(child, &ending, 0) == child && WIFEXITED(ending));
  return (anydev_status)WEXITSTATUS(ending);
}

static const struct {
  const char *version, *file, *package;
} layouts[] = {{"11080", "cuda_nvrtc/lib/libnvrtc.so.11.2", "nvidia-cuda-nvrtc-cu11"},
               {"12040", "cuda_nvrtc/lib/libnvrtc.so.12", "nvidia-cuda-nvrtc-cu12"},
               {"13000", "cu13/lib/libnvrtc.so.13", "'nvidia-cuda-nvrtc==13.*'"}};

TABLE_TEST(each_of_pips_layouts_is_found_before_the_systems, layouts) {
  setenv("CUDA_FAKE_VERSION", layouts[_i].version, 1);
  setenv("ANYDEV_PYTHON_PATH", format("/nonexistent::%s", scratch_path("my site")), 1);
  use_fake_driver("");
  install("my site", layouts[_i].file);
  ck_assert_int_eq(build_with_nvrtc_11(), ANYDEV_OK);
}

static void skip_if_the_system_has_one(void) {
  if (build_with_nvrtc_11() == ANYDEV_ERROR_UNSUPPORTED) return;
  puts("a case was skipped: the system has an NVRTC for CUDA 11");
  exit(EXIT_SUCCESS);
}

TEST(the_cached_list_follows_an_install_and_the_active_environment) {
  setenv("VIRTUAL_ENV", scratch_path("venv"), 1);
  write_text("venv/lib/python3.12/site-packages/other.py", "");
  use_fake_driver("");
  skip_if_the_system_has_one();
  install("venv/lib/python3.12/site-packages", layouts[0].file);
  ck_assert_int_eq(build_with_nvrtc_11(), ANYDEV_OK);
  unsetenv("VIRTUAL_ENV");
  ck_assert_int_eq(build_with_nvrtc_11(), ANYDEV_ERROR_UNSUPPORTED);
  setenv("ANYDEV_PYTHON_PATH", scratch_path("venv/lib/python3.12/site-packages"), 1);
  ck_assert_int_eq(build_with_nvrtc_11(), ANYDEV_OK);
}

LOOP_TEST(only_a_plugin_in_the_python_package_looks_beside_it, 2) {
  use_fake_driver("");
  skip_if_the_system_has_one();
  size_t size;
  const char *plugin = read_file(CUDA_PLUGIN, &size);
  use_fake_driver(
      format("path = %s", write_bytes("site/anydev/lib/anydev/libanydev_cuda.so", plugin, size)));
  install("site", layouts[0].file);
  if (_i) write_text("site/anydev/_native.abi3.so", "");
  ck_assert_int_eq(build_with_nvrtc_11(), _i ? ANYDEV_OK : ANYDEV_ERROR_UNSUPPORTED);
}

LOOP_TEST(the_advice_names_the_package_for_the_driver_and_the_card, 2 * COUNT_OF(layouts)) {
  setenv("CUDA_FAKE_VERSION", layouts[_i / 2].version, 1);
  use_fake_driver("compiler = none\nprobe = inline");
  if (_i % 2) driver->capability = 37;
  ASSERT_ERROR(anydev_program_create(device_named("cuda:0"), ANYDEV_FORMAT_CUDA_C, "int x;", 0,
                                     NULL, &(anydev_program *){NULL}),
               UNSUPPORTED, format("pip install %s ", layouts[_i % 2 ? 0 : _i / 2].package));
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, start, NULL);
}
