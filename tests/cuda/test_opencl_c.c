// OpenCL C through anydev's compiler, loaded into the fake driver, which has no NVRTC here. No
// kernel runs, but NVIDIA's assembler judges the code if TEST_PTXAS names it.
#include <glob.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/grid_geometry.h"
#include "on_fake.h"

#define CORPUS SOURCE_FOLDER "/tests/corpus/kernels"
#define LANGUAGE SOURCE_FOLDER "/tests/language"

static anydev_device *card(void) {
  return device_named("cuda:0");
}

static void start(void) {
  use_fake_driver("compiler = none\nprobe = inline");
}

// ---- Launches

static struct {
  uint32_t offsets[2];
  size_t grid_count;
  uint64_t group_count;
  struct grid_geometry geometry;
} seen;

static void receive_opencl(const struct fake_launch *launched) {
  last_launch = *launched;
  memcpy(&seen.offsets[0], launched->params[0], sizeof(uint32_t));
  memcpy(&seen.offsets[1], launched->params[2], sizeof(uint32_t));
  memcpy(&seen.geometry, launched->params[3], sizeof seen.geometry);
  seen.grid_count++;
  seen.group_count += (uint64_t)launched->grid[0] * launched->grid[1] * launched->grid[2];
}

LOOP_TEST(opencl_c_gets_local_offsets_and_as_many_grids_as_it_takes, 2) {
  static const char text[] = "kernel void test(local char *a, uint n, local int *b) { *b = *a; }";
  anydev_program *program = build(card(), ANYDEV_FORMAT_OPENCL_C, text, 0, NULL);
  const void *binary;
  size_t size;
  ASSERT_OK(anydev_program_get_binary(program, &binary, &size));
  if (_i) program = build(card(), ANYDEV_FORMAT_NATIVE, binary, size, NULL);
  anydev_kernel *kernel = kernel_of(program, "test");
  driver->on_launch = receive_opencl;
  ASSERT_OK(anydev_launch(anydev_default_queue(card()), kernel,
                          &(anydev_range){3, {6, 140000, 65536}, {2, 2, 1}},
                          ARGS(ANYDEV_LOCAL(129), UINT(0), ANYDEV_LOCAL(60000))));
  ck_assert(seen.offsets[0] == 0 && seen.offsets[1] == 256 && last_launch.shared_bytes == 60256);
  ck_assert(seen.grid_count == 4 && seen.group_count == (uint64_t)3 * 70000 * 65536);
  ck_assert(seen.geometry.dims == 3 && seen.geometry.global_size[1] == 140000);
  ck_assert(seen.geometry.first_group[1] == 65535 && seen.geometry.first_group[2] == 65535);

  ASSERT_ERROR(anydev_launch(anydev_default_queue(card()), kernel, RANGE(1, 0),
                             ARGS(ANYDEV_LOCAL(1), ANYDEV_VALUE(size), ANYDEV_LOCAL(1))),
               INVALID_ARGUMENT, "8 bytes, the kernel takes 4 (uint)");
  ASSERT_ERROR(anydev_launch(anydev_default_queue(card()), kernel, RANGE(1, 0),
                             ARGS(ANYDEV_LOCAL(1), UINT(0), ANYDEV_LOCAL(FAKE_SHARED_BYTES - 100))),
               TOO_LARGE, "padding included");
}

static struct grid_geometry grids[4];

static void note_grid(const struct fake_launch *launched) {
  last_launch = *launched;
  memcpy(&grids[seen.grid_count++ % COUNT_OF(grids)], launched->params[1], sizeof *grids);
}

// The kernel is `test`, and takes one pointer.
static anydev_kernel *watched_kernel(const char *source) {
  driver->on_launch = note_grid;
  return kernel_of(build(card(), ANYDEV_FORMAT_OPENCL_C, source, 0, "-cl-std=CL3.0"), "test");
}

static anydev_status launch_from(anydev_kernel *kernel, anydev_range range, const size_t *offset) {
  return anydev_launch_offset(anydev_default_queue(card()), kernel, &range, offset,
                              ARGS(ANYDEV_PTR(NULL)));
}

static const char in_3d[] = "kernel void test(global int *x) { x[get_global_linear_id()] = 1; }";

static const struct {
  const char *statement;
  unsigned flat_dims;
} statements[] = {
    {"x[get_global_id(0)] = get_global_size(1)", 1},
    {"x[get_group_id(0) * get_local_size(0) + get_local_id(0)] = get_num_groups(0)", 1},
    {"x[get_global_id(1)] = 1", 3},
    {"x[get_group_id(*x)] = 1", 3},
    {"*x = 1; wait(); x[1] = *x", 0},
    {"local atomic_int count; *x = atomic_fetch_add(&count, 1)", 0},
    {"*x = get_sub_group_local_id()", 0},
    {"*x = sub_group_any(*x)", 0},
    {"*x = work_group_reduce_add(*x)", 0},
    {"anydev_matrix_store(anydev_matrix_fill(1), (global float *)x, 16)", 0},
};

TABLE_TEST(a_prime_range_gets_full_blocks_unless_work_items_meet, statements) {
  anydev_kernel *kernel = watched_kernel(
      format("__attribute__((noinline)) void wait(void) { barrier(CLK_GLOBAL_MEM_FENCE); }\n"
             "kernel void test(global int *x) { %s; }",
             statements[_i].statement));
  for (unsigned dims = 1; dims <= 3; dims++) {
    anydev_range range = {dims, .global = {1009, 1009, 1009}};
    size_t count = dims == 1 ? 1009 : dims == 2 ? 1009 * 1009 : 1009 * 1009 * 1009;
    bool is_flat = dims <= statements[_i].flat_dims;
    seen.grid_count = 0;
    ASSERT_OK(launch_from(kernel, range, NULL));
    ck_assert_uint_eq(grids[0].last_thread, is_flat ? count - 1 : GRID_NOT_FLAT);
    ck_assert_uint_eq(last_launch.block[0], is_flat ? 256 : 1);
    ck_assert_uint_eq(last_launch.grid[0], is_flat ? count / 256 + 1 : 1009);
  }
}

static const anydev_range grouped[] = {
    {1, {1024}, {0}}, {1, {251}, {0}}, {2, {512, 7}, {0}}, {1, {1009}, {1}}};

TABLE_TEST(groups_are_blocks_if_they_fill_them_or_the_caller_chose_them, grouped) {
  ASSERT_OK(launch_from(watched_kernel(in_3d), grouped[_i], NULL));
  ck_assert_uint_eq(grids[0].last_thread, GRID_NOT_FLAT);
  ck_assert_uint_eq((size_t)last_launch.grid[0] * last_launch.block[0], grouped[_i].global[0]);
}

static uint64_t divide(uint64_t number, struct grid_reciprocal by) {
  return number * by.multiplier >> by.shift;
}

TEST(a_flat_grid_finds_the_start_of_every_row) {
  static const size_t widths[] = {1, 2, 3, 7, 128, 257, 641, 65537, 6700417, (1 << 30) - 1};
  anydev_kernel *kernel = watched_kernel(in_3d);
  for (size_t i = 0; i < COUNT_OF(widths); i++) {
    size_t width = widths[i];
    size_t rows = ((size_t)1 << 31) / width;
    seen.grid_count = 0;
    ASSERT_OK(launch_from(kernel, anydev_range_2d(width, rows), NULL));
    ck_assert(seen.grid_count == 1 && grids[0].last_thread == width * rows - 1);
    // The error grows with the number.
    ck_assert_uint_eq(divide(width * rows - 1, grids[0].width), rows - 1);
    ck_assert_uint_eq(divide(width * (rows - 1), grids[0].width), rows - 1);
    ck_assert_uint_eq(divide(rows - 1, grids[0].height), 0);
  }
}

// Each takes two grids.
static const struct {
  anydev_range range;
  size_t second_start[3];
  uint32_t second_last;
} long_ranges[] = {
    {{1, {(1UL << 31) + 11}, {0}}, {1UL << 31, 0, 0}, 10},
    {{2, {65537, 32771}, {0}}, {0, 32767, 0}, 4 * 65537 - 1},
    {{3, {1031, 1031, 2027}, {0}}, {0, 0, 2020}, 7 * 1031 * 1031 - 1},
    {{1, {(1UL << 31) + 512}, {512}}, {1UL << 31, 0, 0}, GRID_NOT_FLAT},
};

TABLE_TEST(each_grid_starts_where_the_last_ended_after_the_offset, long_ranges) {
  const size_t offset[] = {5, 1UL << 40, 7};
  ASSERT_OK(launch_from(watched_kernel(in_3d), long_ranges[_i].range, offset));
  ck_assert(seen.grid_count == 2 && grids[1].last_thread == long_ranges[_i].second_last);
  for (unsigned i = 0; i < 3 && i < long_ranges[_i].range.dims; i++) {
    ck_assert_uint_eq(grids[0].first_id[i], offset[i]);
    ck_assert_uint_eq(grids[1].first_id[i], offset[i] + long_ranges[_i].second_start[i]);
  }
}

TEST(a_program_of_release_0_1_has_no_offset_and_no_flat_grid) {
  size_t size;
  const void *saved = read_file(SOURCE_FOLDER "/tests/frozen/0.1/saved/cuda.bin", &size);
  anydev_kernel *kernel =
      kernel_of(build(card(), ANYDEV_FORMAT_NATIVE, saved, size, NULL), "triple");
  ASSERT_OK(launch_from(kernel, anydev_range_1d(1009), NULL));
  ck_assert(last_launch.block[0] == 1 && last_launch.grid[0] == 1009);
  ASSERT_ERROR(launch_from(kernel, anydev_range_1d(1009), (size_t[]){1}), UNSUPPORTED,
               "build it again");
}

TEST(a_graph_takes_a_range_of_several_grids_at_first_or_in_an_update) {
  anydev_kernel *kernel = watched_kernel(in_3d);
  anydev_queue *queue = create_queue(card());
  anydev_graph *graph = NULL;
  for (size_t rows = 65535; rows <= 65537; rows++) {
    ASSERT_OK(anydev_graph_begin(queue));
    ASSERT_OK(anydev_launch(queue, kernel, &(anydev_range){2, {1, rows}, {1, 1}},
                            ARGS(ANYDEV_PTR(NULL))));
    ASSERT_OK(graph ? anydev_graph_update(queue, graph) : anydev_graph_end(queue, &graph));
    ASSERT_OK(anydev_graph_launch(queue, graph));
    ck_assert_uint_eq(last_launch.grid[1], rows == 65535 ? rows : rows - 65535);
    ck_assert_int_eq(driver->graphs_launched, 1);
  }
  ASSERT_OK(anydev_graph_destroy(graph));
}

static const char chained[] =
    "kernel void plain(global int *x) { x[1] = *x; }\n"
    "kernel void empty(global int *x) {}\n"
    "kernel void unchanging(constant int *x) { printf(\"%d\", *x); }\n";

LOOP_TEST(on_a_new_card_a_kernel_of_a_graph_starts_early_if_it_can_and_follows_a_kernel, 2) {
  driver->capability = 89 + _i;
  anydev_program *program = build(card(), ANYDEV_FORMAT_OPENCL_C, chained, 0, NULL);
  anydev_queue *queue = create_queue(card());
  void *words = allocate(card(), ANYDEV_MEMORY_DEVICE, 8);
  const char *const names[] = {"plain", "plain", "unchanging", "empty", NULL, "plain"};
  ASSERT_OK(anydev_graph_begin(queue));
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    ASSERT_OK(names[i] ? anydev_launch(queue, kernel_of(program, names[i]), RANGE(1, 1),
                                       ARGS(ANYDEV_PTR(words)))
                       : anydev_fill(queue, words, "", 1, 8));
  }
  anydev_graph *graph;
  ASSERT_OK(anydev_graph_end(queue, &graph));
  ck_assert(driver->graphs_instantiated == 1 && driver->early_starts == 2 * _i);
  ASSERT_CONTAINS(driver->last_image, _i ? ".target sm_90" : ".target sm_50");
  ASSERT_OK(anydev_graph_destroy(graph));
}

// ---- The code

// It lasts for the rest of the test.
static const char *ptx_of(const char *source, const char *options) {
  const void *binary;
  size_t size;
  anydev_program *program = build(card(), ANYDEV_FORMAT_OPENCL_C, source, 0, options);
  ASSERT_OK(anydev_program_get_binary(program, &binary, &size));
  const char *ptx = memmem(binary, size, ".version", strlen(".version"));
  ck_assert(ptx);
  return ptx;
}

static const struct {
  const char *statement;
  int capability;
  uint64_t feature;
} generations[] = {
    {"*x = exp(vload_half(0, (global half *)x)) + sub_group_reduce_add(*x)", 50, 0},
    {"*(global half *)x *= (half)x[1]", 53, 0},
    {"atomic_fetch_add((global atomic_double *)x, 1.0)", 60, ANYDEV_FEATURE_FLOAT_ATOMICS},
    {"*x = dot(as_char4(*x), as_char4(x[1]))", 61, ANYDEV_FEATURE_INTEGER_DOT_PRODUCT},
    {"anydev_matrix_store(anydev_matrix_fill(1), x, 16)", 70,
     ANYDEV_FEATURE_MATRIX | ANYDEV_FEATURE_TENSOR_CORES},
};

TABLE_TEST(code_is_for_the_oldest_card_that_claims_what_it_uses, generations) {
  driver->capability = generations[_i].capability;
  const char *source = format(
      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
      "kernel void k(global float *x) { %s; }",
      generations[_i].statement);
  ASSERT_CONTAINS(ptx_of(source, "-cl-std=CL3.0"), format(".target sm_%d\n", driver->capability));
  const anydev_device_info *info = anydev_device_get_info(card());
  ck_assert(info->has_fp16 == (driver->capability >= 53));
  for (int i = 0; i < (int)COUNT_OF(generations); i++) {
    ck_assert_uint_eq(info->features & generations[i].feature,
                      i <= _i ? generations[i].feature : 0);
  }
}

// On a card, tests/language checks the results that most of these are for.
static const struct {
  const char *source, *expected;
} forms[] = {
    {"kernel void k(global int *x, constant int *c) { *x = c[*x]; }", "ld.global.nc"},
    {"constant float2 table[] = {(float2)(INFINITY, NAN), (float2)0};\n"
     "kernel void k(global float2 *x, int i) { *x = table[i]; }",
     "{0, 0, 128, 127, 0, 0, 192, 127"},
    {"constant char3 table[] = {(char3)1, (char3)2};\n"
     "kernel void k(global char3 *x, int i) { *x = table[i]; }",
     "{1, 1, 1, 0, 2, 2, 2"},
    {"kernel void k(global uint *x, global double *d) { *x = as_ulong(*d * *d); }",
     "mov.b64 whole1"},
    {"kernel void k(global int *x) { prefetch(x, 1); }", "prefetch.global.L2"},
    {"kernel void k(global uint *x, ulong n) { *x = (uint)(n * 77 >> 32) * 3; }", "shr.u64 upper"},
    {"kernel void k(global int *x, uint i) {\n"
     "  x[(int)i - 9000000000L] = x[(int)(i + 2) + 9000000000L]; }",
     "-36000000000;"},
    {"kernel void k(global uint *x, ulong n) {\n"
     "  ulong product = (n >> 32 ^ (uint)n) * 0xd2511f53; *x = product >> 32 ^ product; }",
     "mul.wide.u32"},
};

TABLE_TEST(code_has_the_forms_that_a_card_needs, forms) {
  ASSERT_CONTAINS(ptx_of(forms[_i].source, NULL), forms[_i].expected);
}

TEST(an_image_is_read_in_a_loop_with_no_copy_of_its_view_and_no_second_look_at_the_id) {
  start();
  const char *ptx = ptx_of(
      "kernel void k(image2d_t image, global float4 *x, int n) {\n"
      "  float4 sum = 0;\n"
      "  do sum += read_imagef(image, (int2)(get_local_id(0), n)); while (--n);\n"
      "  *x = sum; }",
      NULL);
  ck_assert_ptr_null(strstr(ptx, ".local"));
  const char *entry = strstr(ptx, ".entry");
  ck_assert_ptr_null(strstr(strstr(entry, "\n$L"), "%tid.x"));
}

// Each has its first use of a buffer in another place.
static const char *const first_uses[] = {
    "x[1] = *x",
    "if (n > 3) *x = 1; else x[n] += 2",
    "do x[n] += n; while (--n)",
    "if (n) atomic_inc(x)",
    "if (n) printf(\"%d\", n)",
    "prefetch(x + n, 1); *x = x[n]",
};

TABLE_TEST(a_kernel_waits_once_and_before_all_but_a_prefetch, first_uses) {
  const char *source = format(
      "__attribute__((reqd_work_group_size(32, 1, 1)))\n"
      "kernel void k(global int *x, int n) { %s; }",
      first_uses[_i]);
  const char *entry = strstr(ptx_of(source, NULL), ".entry");
  const char *wait = strstr(entry, "griddepcontrol.wait");
  ck_assert(wait && !strstr(wait + 1, "griddepcontrol.wait") && !strstr(wait, "prefetch"));
  const char *const later[] = {"\tld.global", "\tst.global", "\tatom", "\tcall", "\tret", "\n$L"};
  for (size_t i = 0; i < COUNT_OF(later); i++) {
    ck_assert(!memmem(entry, (size_t)(wait - entry), later[i], strlen(later[i])));
  }
}

static const struct {
  const char *source, *message;
} too_large[] = {
    {"kernel void k(global int *x) { local int few[4], many[12285];\n many[*x] = few[*x]; }",
     "<source>:2:2: error: kernel 'k' declares 49156 bytes of local memory, 49140 of them in "
     "'many'"},
    {"int f(int i) {\n volatile int heap[3 << 20]; return heap[i]; }\n"
     "kernel void k(global int *x) { *x = f(*x); }",
     "of private memory, 12582912 of them in 'heap', and CUDA allows 512000"},
    {"typedef struct { int a[1000]; } big; kernel void k(char first, big second) {}",
     "with 'second', the parameters of kernel 'k' take 4004 bytes"},
};

TABLE_TEST(what_no_card_can_hold_is_refused_by_name, too_large) {
  anydev_program *program;
  ASSERT_ERROR(anydev_program_create(card(), ANYDEV_FORMAT_OPENCL_C, too_large[_i].source, 0, NULL,
                                     &program),
               BUILD, too_large[_i].message);
}

// ---- NVIDIA's assembler

static const char *ptxas;

static void assemble_for(const char *card_option, const char *name, const char *ptx) {
  const char *path = write_text(format("%s.ptx", name), ptx);
  const char *words[] = {ptxas, card_option,           "-O0", "-Werror", path,
                         "-o",  scratch_path("cubin"), NULL};
  pid_t child;
  int status;
  ck_assert(posix_spawn(&child, words[0], NULL, NULL, (char **)words, environ) == 0);
  ck_assert_msg(waitpid(child, &status, 0) == child && status == 0, "ptxas refused %s", name);
}

static void assemble(const char *name, const char *source, const char *options) {
  driver->capability = 90;
  assemble_for("-arch=sm_75", name, ptx_of(source, options));
  assemble_for("-arch=sm_90", name, driver->last_image);
}

START_TEST(what_is_just_within_the_limits_assembles) {
  assemble("limits",
           "typedef struct { int a[998]; } big;\n"
           "kernel void caf\xc3\xa9(global int *x, big b) {\n"
           "  local int many[12288]; volatile int heap[127000];\n"
           "  many[*x] = b.a[*x]; barrier(CLK_LOCAL_MEM_FENCE); *x = heap[many[0]]; }\n"
           "kernel void opencl_k() {} kernel void k() {} kernel void local_arguments(local int *a) "
           "{ *a = 1; }",
           NULL);
}
END_TEST

static glob_t files;

// The options define what some of the kernels leave open.
START_TEST(the_corpus_and_the_language_checks_assemble) {
  static const struct {
    const char *file, *options;
  } defines[] = {{"axpy.cl", "-DWIDTH=8"},           {"crc.cl", "-DPOLYNOMIAL=0x82f63b78"},
                 {"gemm.cl", "-DTILE=16 -DWORK=4"},  {"mandelbrot.cl", "-DLIMIT=40"},
                 {"radix_sort.cl", "-DKEY_BITS=10"}, {"reduce.cl", "-DT=uint"}};
  const char *path = files.gl_pathv[_i];
  const char *name = strrchr(path, '/') + 1;
  const char *options = strstr(path, "/features/") ? "-cl-std=CL3.0" : "";
  for (size_t i = 0; i < COUNT_OF(defines); i++) {
    if (strcmp(name, defines[i].file) == 0) options = defines[i].options;
  }
  assemble(name, read_file(path, NULL),
           format("-I \"%s\" -I \"%s\" %s", CORPUS, LANGUAGE, options));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, start, NULL);
  ptxas = getenv("TEST_PTXAS");
  if (!ptxas) return;
  if (glob(CORPUS "/*.cl", 0, NULL, &files) || glob(LANGUAGE "/*.cl", GLOB_APPEND, NULL, &files) ||
      glob(LANGUAGE "/features/*.cl", GLOB_APPEND, NULL, &files)) {
    abort();
  }
  tcase_add_test(tests, what_is_just_within_the_limits_assembles);
  tcase_add_loop_test(tests, the_corpus_and_the_language_checks_assemble, 0, (int)files.gl_pathc);
}
