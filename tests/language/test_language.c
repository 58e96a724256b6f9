// Checks the language on one device, with the features that it claims: test_language SELECTOR
// [FILE...]
#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "support/printed.h"
#include "support/runner.h"

// ---- Files of checks, as check.h describes them

enum { ZEROS_BYTES = 1024, MAX_KERNELS = 16 };

static const anydev_range one_group[] = {{1, {8}, {8}}, {0}};
static const anydev_range one_item[] = {{1, {1}, {1}}, {0}};
static const anydev_range whole_sub_groups[] = {{1, {64}, {64}}, {2, {4, 16}, {4, 16}}, {0}};

// With 8 or 32 lanes, the first has whole sub-groups, and the second ends in a partial one.
static const anydev_range several_groups[] = {{1, {192}, {64}}, {3, {15, 3, 3}, {5, 3, 3}}, {0}};

static const struct file {
  const char *name;
  const anydev_range *ranges;
  uint64_t features; // if it needs any, it is built as the newest version that the device has
  bool needs_half;
} files[] = {
    {"checks", one_group, .features = 0},
    {"c99", one_group, .features = 0},
    {"own_vectors", one_item, .features = 0},
    {"work_items", several_groups, .features = 0},
    {"features/half", one_group, .needs_half = true},
    {"features/generic_pointers", one_group, .features = ANYDEV_FEATURE_GENERIC_ADDRESS_SPACE},
    {"features/int64_atomics", several_groups, .features = ANYDEV_FEATURE_INT64_ATOMICS},
    {"features/c11_atomics", several_groups, .features = ANYDEV_FEATURE_C11_ATOMICS},
    {"features/float_atomics", several_groups, .features = ANYDEV_FEATURE_FLOAT_ATOMICS},
    {"features/sub_groups", several_groups, .features = ANYDEV_FEATURE_SUB_GROUPS},
    {"features/shuffles", several_groups, .features = ANYDEV_FEATURE_SUB_GROUP_SHUFFLE},
    {"features/ballots", several_groups, .features = ANYDEV_FEATURE_SUB_GROUP_BALLOT},
    {"features/work_groups", several_groups, .features = ANYDEV_FEATURE_WORK_GROUP_COLLECTIVES},
    {"features/dot_products", one_group, .features = ANYDEV_FEATURE_INTEGER_DOT_PRODUCT},
    {"features/matrices", whole_sub_groups, .features = ANYDEV_FEATURE_MATRIX},
};

static anydev_device *device;
static const struct file *current_file;

static bool is_own_compiler(const struct fixture *fixture) {
  return text_has_word("cpu cuda hip vulkan", fixture->info->backend);
}

static anydev_program *build_file(const struct fixture *fixture, const char *name,
                                  const char *options) {
  char source[64];
  char all_options[sizeof CHECKS_FOLDER + 80];
  snprintf(source, sizeof source, "#include \"%s.cl\"\n", name);
  snprintf(all_options, sizeof all_options, "-I \"%s\" -w %s", CHECKS_FOLDER, options);
  return new_program(fixture->device, ANYDEV_FORMAT_OPENCL_C, source, 0, all_options);
}

// 0 if every check holds.
static uint32_t failed_line(const struct fixture *fixture, anydev_kernel *kernel,
                            const anydev_range *range) {
  uint32_t line = 0;
  void *result = new_memory(fixture->device, ANYDEV_MEMORY_DEVICE, sizeof line);
  void *zeros = new_memory(fixture->device, ANYDEV_MEMORY_DEVICE, ZEROS_BYTES);
  EXPECT_OK(anydev_copy(fixture->queue, result, &line, sizeof line));
  EXPECT_OK(anydev_fill(fixture->queue, zeros, "", 1, ZEROS_BYTES));
  EXPECT_OK(anydev_launch(fixture->queue, kernel, range,
                          ARGS(ANYDEV_PTR(result), UINT(1), ANYDEV_PTR(zeros))));
  EXPECT_OK(anydev_copy(fixture->queue, &line, result, sizeof line));
  return line;
}

static void check_file(struct fixture *fixture) {
  const struct file *file = current_file;
  uint64_t claimed = fixture->info->features;
  if (file->features & ~claimed || (file->needs_half && !fixture->info->has_fp16)) {
    end_case(SKIPPED, "the device does not claim it");
  }
  bool has_version_3 = file->features && claimed & ANYDEV_FEATURE_OPENCL_C_3;
  // NVIDIA's Vulkan driver has little private memory.
  bool is_cramped =
      strcmp(fixture->info->backend, "vulkan") == 0 && fixture->info->type == ANYDEV_DEVICE_GPU;
  char options[60];
  snprintf(options, sizeof options, "%s %s %s", is_cramped ? "-DLARGE=900" : "",
           has_version_3 ? "-cl-std=CL3.0" : "",
           claimed & ANYDEV_FEATURE_INT64_ATOMICS ? "-DHAS_INT64_ATOMICS" : "");
  anydev_program *program = build_file(fixture, file->name, options);
  anydev_kernel *kernels[MAX_KERNELS];
  size_t count;
  EXPECT_OK(anydev_program_get_kernels(program, kernels, MAX_KERNELS, &count));
  EXPECT(count > 0 && count <= MAX_KERNELS);
  char failures[MAX_REASON / 2] = "";
  for (size_t i = 0; i < count; i++) {
    for (const anydev_range *range = file->ranges; range->dims; range++) {
      uint32_t line = failed_line(fixture, kernels[i], range);
      size_t used = strlen(failures);
      if (!line) continue;
      snprintf(failures + used, sizeof failures - used, "\n%s.cl:%u is false in %u dimensions",
               file->name, line, range->dims);
    }
  }
  if (failures[0]) end_case(FAILED, "%s", failures);
}

// ---- What needs the host's help

static void a_false_check_gives_its_line(struct fixture *fixture) {
  static const char source[] = "#include \"check.h\"\nTEST(test) {\n CHECK(OWN_ID != 7 * one); }";
  anydev_kernel *kernel = build_kernel(fixture, source, "-I \"" CHECKS_FOLDER "\"");
  EXPECT_EQUAL(failed_line(fixture, kernel, one_group), 3);
}

static void values_of_any_size_arrive_whole(struct fixture *fixture) {
  const int8_t a = -1;
  const int16_t b[4] = {2, 0, -3};
  const uint8_t c[4] = {4, 0, 255};
  const int64_t d = INT64_MIN;
  const struct {
    char tag;
    _Alignas(16) float v[4];
    int16_t tail[3];
  } e = {5, {[3] = 6}, {[2] = 7}};
  const int8_t f[2] = {9, -10};
  const float g[16] = {11, [15] = 12};
  const uint16_t h = 65535;
  const int64_t i[16] = {13, [15] = -14};
  const int64_t expected[] = {-1, 2, -3,  4,  255, INT64_MIN, 5,  6,
                              8,  9, -10, 11, 12,  65535,     13, -14};
  int64_t seen[2][COUNT_OF(expected)];
  void *out = new_memory(fixture->device, ANYDEV_MEMORY_DEVICE, sizeof seen);
  anydev_kernel *kernel;
  EXPECT_OK(anydev_kernel_get(build_file(fixture, "values", ""), "test", &kernel));
  EXPECT_OK(LAUNCH(fixture->queue, kernel, 2, ANYDEV_PTR(out), ANYDEV_VALUE(a), ANYDEV_VALUE(b),
                   ANYDEV_VALUE(c), ANYDEV_VALUE(d), ANYDEV_LOCAL(4), ANYDEV_VALUE(e),
                   ANYDEV_VALUE(f), ANYDEV_VALUE(g), ANYDEV_VALUE(h), ANYDEV_VALUE(i), UINT(2)));
  EXPECT_OK(anydev_copy(fixture->queue, seen, out, sizeof seen));
  for (size_t k = 0; k < COUNT_OF(expected); k++) {
    EXPECT_EQUAL(seen[0][k], expected[k]);
    // PoCL 3.1 gives the work-items of a group one copy of a struct.
    if (is_own_compiler(fixture)) EXPECT_EQUAL(seen[1][k], expected[k]);
  }
}

// A neighbour's array, or the heap, would otherwise be overwritten.
static void a_huge_private_array_works_or_is_refused_by_name(struct fixture *fixture) {
  static const char source[] =
      "kernel void test(global uint *out, uint step) {\n"
      "  volatile uint hoard[12 << 18];\n"
      "  for (uint i = 0; i < 12 << 18; i += step) hoard[i] = get_global_id(0);\n"
      "  out[get_global_id(0)] = hoard[step * get_global_id(0)] + 3;\n"
      "}\n";
  if (!is_own_compiler(fixture)) end_case(SKIPPED, "a driver may crash on it");
  anydev_program *program;
  if (anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program)) {
    EXPECT(strstr(anydev_last_error(), "private memory"));
    return;
  }
  EXPECT_OK(anydev_program_destroy(program));
  void *out = new_memory(device, ANYDEV_MEMORY_DEVICE, 64 * sizeof(uint32_t));
  EXPECT_OK(
      LAUNCH(fixture->queue, build_kernel(fixture, source, NULL), 64, ANYDEV_PTR(out), UINT(997)));
  expect_sequence(fixture->queue, out, 64, 3);
}

static void printf_has_the_conversions_of_the_specification(struct fixture *fixture) {
  static const char source[] =
      "kernel void test(int one) {\n"
      "  int result = printf(\"%5d|%-4i|%+hhd|%hu|%#o|%lX|%c|%.2s|%%\\n\", -one, 2, 383 * one, "
      "-one,\n"
      "                      8, 0xabcL << 32, 'x', \"abc\");\n"
      "  printf(\"%07.2f|%.1e|%g|%d\\n\", -1.5f * one, 1250.5f, 0.25f, result);\n"
      "  printf(\"%v2hhd|%#v2hx|%v2lu|%.1v4hlf\\n\", (char2)(-one, 2), (ushort2)(65535, one),\n"
      "         (ulong2)(-one, 0), (float4)(1, 2, 3, 4.5f));\n"
      "}\n";
  expect_printed(fixture, build_kernel(fixture, source, "-w"), 1, ARGS(UINT(1)),
                 "   -1|2   |+127|65535|010|ABC00000000|x|ab|%\n"
                 "-001.50|1.3e+03|0.25|0\n"
                 "-1,2|0xffff,0x1|18446744073709551615,0|1.0,2.0,3.0,4.5\n");
}

#define SIXTEEN_ONES "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1"

static void printf_takes_what_programs_give_it(struct fixture *fixture) {
  static const char source[] =
      "constant char *constant named = \"%s\\n\";\n"
      "kernel void test(int one) {\n"
      "  constant char *chosen = one ? \"%d %zu %lld %ld \" : \"no\";\n"
      "  printf(chosen, get_global_size(0), sizeof(int), -5L, -one);\n"
      "  for (int i = 0; i < 3; i++) printf(i == 2 * one ? \"%d\\n\" : \"%d,\", i, \"unused\");\n"
      "  printf(\"%lf %v3d %F \", 2.25, (int3)(one, 2, 3), INFINITY * one);\n"
      "  printf(named, one ? \"yes\" : \"no\");\n"
      "  printf(\"%v16hld %v16hld %v16hld\\n\", (int16)one, (int16)one, (int16)one);\n"
      "}\n";
  if (!is_own_compiler(fixture)) end_case(SKIPPED, "the specification asks for less");
  expect_printed(fixture, build_kernel(fixture, source, "-w"), 1, ARGS(UINT(1)),
                 "1 4 -5 -1 0,1,2\n2.250000 1,2,3 INF yes\n" SIXTEEN_ONES " " SIXTEEN_ONES
                 " " SIXTEEN_ONES "\n");
}

static const struct behaviour cases[] = {
    BEHAVIOUR(a_false_check_gives_its_line),
    BEHAVIOUR(values_of_any_size_arrive_whole),
    BEHAVIOUR(a_huge_private_array_works_or_is_refused_by_name),
    BEHAVIOUR(printf_has_the_conversions_of_the_specification),
    BEHAVIOUR(printf_takes_what_programs_give_it),
};

// ---- Running them

START_TEST(every_check_holds) {
  current_file = &files[_i];
  runner_check(&(struct behaviour){current_file->name, check_file}, device);
}
END_TEST

START_TEST(behaves) {
  runner_check(&cases[_i], device);
}
END_TEST

int main(int argc, char **argv) {
  device = runner_device(argc, argv);
  Suite *suite = suite_create("language");
  for (int i = 0; i < (int)COUNT_OF(files); i++) {
    bool is_wanted = argc == 2;
    for (int word = 2; word < argc; word++) {
      is_wanted |= strcmp(argv[word], files[i].name) == 0;
    }
    if (is_wanted) runner_add(suite, files[i].name, every_check_holds, i);
  }
  for (int i = 0; argc == 2 && i < (int)COUNT_OF(cases); i++) {
    runner_add(suite, cases[i].name, behaves, i);
  }
  return runner_run(suite);
}
