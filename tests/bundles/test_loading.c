// Which of a bundle's entries a plugin gets, and what is refused. The bundles are written here, and
// the plugin is the stub, so no compiler takes part.
#include "base/container.h"
#include "cache/rig.h"
#include "formats/bundle.h"

static const struct bundle_param scale = {"scale", "real", "float", ANYDEV_ARG_VALUE, 4, 4};

// Each target's code is its own name.
static struct buffer begin_bundle(const char *targets, struct bundle_param param) {
  struct buffer file = {0};
  bundle_begin(&file, "-DN=4");
  bundle_add_kernel(&file, &(struct bundle_kernel){"test", &param, 1});
  for (struct slice rest = slice_of(targets); rest.length;) {
    struct slice name = slice_split(&rest, ' ');
    bundle_add_code(&file, format("%.*s", SLICE_ARGS(name)), name);
  }
  return file;
}

static anydev_program *program;

static anydev_status load_bytes(const void *data, size_t size, const char *options) {
  anydev_program_destroy(program);
  return anydev_program_create(device_named("stub"), ANYDEV_FORMAT_BUNDLE, data, size, options,
                               &program);
}

static anydev_status end_and_load(struct buffer file) {
  bundle_end(&file);
  anydev_status status = load_bytes(file.data, file.size, NULL);
  buffer_free(&file);
  return status;
}

static anydev_status load(const char *targets) {
  return end_and_load(begin_bundle(targets, scale));
}

static anydev_param_info first_param(void) {
  anydev_kernel *kernel;
  anydev_param_info info = {.struct_size = sizeof info};
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  ASSERT_OK(anydev_kernel_get_param_info(kernel, 0, &info));
  return info;
}

#define NO_COMPILER "\n[anydev]\ncompiler = none\n"
#define BIT(name) ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_##name)

static const struct {
  const char *in_bundle, *chosen;
} choices[] = {
    {"x86-64 ptx source", "ptx"},
    {"ptx x86-64", "ptx"},
    {"arm64 x86-64 source", "x86-64"},
    {"from-the-future x86-64", "x86-64"},
};

TABLE_TEST(the_plugins_best_target_wins, choices) {
  use_stub("has_targets = yes" NO_COMPILER);
  ASSERT_OK(load(choices[_i].in_bundle));
  ck_assert_str_eq(stub->given, choices[_i].chosen);
  ck_assert(stub->loads == 1 && stub->builds == 0);
  ck_assert_str_eq(first_param().name, "scale");
}

TEST(a_missing_target_is_named) {
  use_stub("has_targets = yes" NO_COMPILER);
  ASSERT_ERROR(load("arm64 source"), BUILD,
               "stub:0: the bundle has no code for this device, which takes ptx, x86-64, or with "
               "anydev's compiler, source; it has arm64, source");
  ASSERT_ERROR(load(""), BUILD, "it has nothing");
  ck_assert(!program && stub->loads == 0);
}

TEST(a_plugin_from_before_bundles_gets_the_source_and_its_options) {
  use_stub("takes_source = yes" NO_COMPILER);
  ck_assert_uint_eq(anydev_device_get_info(device_named("stub"))->formats,
                    BIT(OPENCL_C) | BIT(BUNDLE));
  for (int i = 0; i < 2; i++) {
    ASSERT_OK(load("ptx source"));
    ck_assert(stub->builds == 1 && stub->loads == i); // the second comes from the cache
    if (i == 0) ck_assert_str_eq(stub->given, "source");
    ck_assert_str_eq(stub->options, "-DN=4");
    ck_assert_str_eq(first_param().name, "scale");
  }
  ASSERT_ERROR(load("ptx"), BUILD, "which takes source; it has ptx");
}

TEST(a_plugin_with_neither_targets_nor_source_takes_no_bundle) {
  use_stub("");
  ck_assert_uint_eq(anydev_device_get_info(device_named("stub"))->formats, 0);
  ASSERT_ERROR(load("ptx source"), UNSUPPORTED, "stub:0: this device does not take bundles");
}

static const struct bundle_param contradictions[] = {
    {"wider", "real", "long", ANYDEV_ARG_VALUE, 8, 8},
    {"pointer", "float*", "float*", ANYDEV_ARG_POINTER, 4, 4},
};

TABLE_TEST(a_drivers_own_word_on_a_parameter_counts_for_more, contradictions) {
  use_stub("takes_source = yes");
  ASSERT_OK(end_and_load(begin_bundle("source", contradictions[_i])));
  ck_assert_str_eq(first_param().name, "");
  ck_assert_str_eq(first_param().resolved_type, "float");
}

TEST(a_record_of_an_unknown_kind_is_skipped) {
  use_stub("has_targets = yes");
  struct buffer file = begin_bundle("x86-64", scale);
  wire_put_number(&file, 77);
  wire_put_string(&file, "from a later release");
  bundle_add_code(&file, "ptx", slice_of("after it"));
  ASSERT_OK(end_and_load(file));
  ck_assert_str_eq(stub->given, "after it");
}

TEST(no_damaged_or_shortened_bundle_reaches_the_plugin) {
  use_stub("has_targets = yes");
  struct buffer file = begin_bundle("ptx", scale);
  bundle_end(&file);
  for (size_t i = 0; i < file.size; i++) {
    if (i) ASSERT_ERROR(load_bytes(file.data, i, NULL), BUILD, "truncated");
    file.data[i] ^= 0x10;
    ASSERT_ERROR(load_bytes(file.data, file.size, NULL), BUILD, "damaged");
    file.data[i] ^= 0x10;
  }
  ck_assert_int_eq(stub->loads, 0);
  buffer_free(&file);
}

TEST(a_sound_checksum_does_not_excuse_a_bad_record_or_a_newer_version) {
  use_stub("has_targets = yes");
  struct buffer file = begin_bundle("ptx", scale);
  wire_put_number(&file, 2);
  wire_put_number(&file, UINT64_MAX);
  ASSERT_ERROR(end_and_load(file), BUILD, "malformed");
  file = begin_bundle("ptx", scale);
  file.data[CONTAINER_MAGIC_SIZE]++;
  ASSERT_ERROR(end_and_load(file), BUILD, "newer anydev");
}

TEST(source_text_and_late_options_are_refused_by_name) {
  use_stub("has_targets = yes");
  static const char source[] = "kernel void test(float scale) {}";
  ASSERT_ERROR(load_bytes(source, sizeof source, NULL), BUILD, "not from `anydev compile`");
  ASSERT_ERROR(load_bytes(source, sizeof source, "-DN=5"), INVALID_ARGUMENT, "takes no options");
}

TEST(a_bundle_given_as_a_saved_program_is_refused_by_name) {
  use_stub("has_targets = yes");
  struct buffer file = begin_bundle("ptx", scale);
  bundle_end(&file);
  ASSERT_ERROR(anydev_program_create(device_named("stub"), ANYDEV_FORMAT_NATIVE, file.data,
                                     file.size, NULL, &program),
               BUILD, "ANYDEV_FORMAT_BUNDLE");
  buffer_free(&file);
}
