// The CPU plugin's programs: host functions, and OpenCL C through the system's compiler.
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/harness.h"

static const char answer_source[] = "kernel void test(global int *out) { *out = ANSWER; }";
static anydev_program *program;

static anydev_status create(anydev_format kind, const void *data, size_t size,
                            const char *options) {
  anydev_program_destroy(program);
  return anydev_program_create(anydev_default_device(), kind, data, size, options, &program);
}

static anydev_status build(const char *source, const char *options) {
  return create(ANYDEV_FORMAT_OPENCL_C, source, 0, options);
}

static int run_range(anydev_range range) {
  anydev_device *device = anydev_default_device();
  int *out = allocate(device, ANYDEV_MEMORY_SHARED, sizeof *out);
  anydev_kernel *kernel;
  *out = 0;
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  ASSERT_OK(anydev_launch(anydev_default_queue(device), kernel, &range,
                          (anydev_arg[]){ANYDEV_PTR(out)}, 1));
  ASSERT_OK(anydev_device_sync(device));
  return *out;
}

static int run(void) {
  return run_range(anydev_range_1d(1));
}

// A compiler that is a shell script, in a folder whose name a shell would trip over.
static void use_compiler(const char *script) {
  const char *path = write_text("odd $(name)/cc", format("#!/bin/sh\n%s\n", script));
  ck_assert(chmod(path, 0700) == 0);
  use_config("[plugin cpu]\ncompiler = odd $(name)/cc\n");
}

TEST(without_a_compiler_source_gets_a_clear_error) {
  ck_assert(chmod(write_text("c++", "#!/bin/sh\n"), 0700) == 0 && chdir(scratch_path("")) == 0);
  setenv("PATH", "/nonexistent::.", 1);
  ASSERT_ERROR(build(answer_source, NULL), UNSUPPORTED,
               "no compiler (c++, g++ or clang++) is on PATH");
  ck_assert(!(anydev_device_get_info(anydev_default_device())->formats &
              ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C)));
}

TEST(a_saved_binary_needs_no_compiler) {
  ASSERT_OK(build(answer_source, "-DANSWER=42"));
  const void *binary;
  size_t size;
  ASSERT_OK(anydev_program_get_binary(program, &binary, &size));
  const char *saved = read_file(write_bytes("saved.bin", binary, size), NULL);
  setenv("PATH", "/nonexistent", 1);
  ASSERT_OK(create(ANYDEV_FORMAT_NATIVE, saved, size, NULL));
  ck_assert_int_eq(run(), 42);
  ASSERT_ERROR(create(ANYDEV_FORMAT_NATIVE, "\177ELF and so on", 14, NULL), BUILD,
               "not a binary that");
}

TEST(a_compiler_that_dies_is_reported) {
  use_compiler("echo out of cheese; kill -9 $$");
  ASSERT_ERROR(build(answer_source, NULL), BUILD, "out of cheese\nkilled by signal 9");
}

TEST(options_are_never_given_to_a_shell) {
  ck_assert(chdir(scratch_path("")) == 0);
  write_text("my headers/answer.h", "#define ANSWER (BASE + 1)\n");
  ASSERT_OK(build(format("#include \"answer.h\"\n%s", answer_source),
                  "-I \"my headers\" -DBASE=\"2 * 3\" -DX=\"$(touch owned);`touch owned`\""));
  ck_assert_int_eq(run(), 7);
  ck_assert(access("owned", F_OK) != 0);
  ASSERT_ERROR(build(answer_source, "-fplugin=x.so"), BUILD,
               "\"-fplugin=x.so\" is not an OpenCL C");
  ASSERT_ERROR(build(answer_source, "-D"), BUILD, "needs a value");
}

TEST(a_build_leaves_no_files_and_works_with_sigchld_ignored) {
  const char *folder = scratch_path("tmp \"dir\"");
  ck_assert(mkdir(folder, 0700) == 0);
  setenv("TMPDIR", folder, 1);
  signal(SIGCHLD, SIG_IGN);
  ASSERT_ERROR(build(answer_source, NULL), BUILD, "ANSWER");
  ASSERT_OK(build(answer_source, "-DANSWER=3"));
  ck_assert_int_eq(run(), 3);
  ck_assert(rmdir(folder) == 0);
}

LOOP_TEST(each_kernels_local_variables_count_against_the_limit, 2) {
  use_config(_i ? "[plugin cpu]\ncompiler = clang++\n" : "");
  ASSERT_OK(
      build("#define USE(size) local int t[size]; t[*x] = 5; SYNC; *x = t[0];\n"
            "#define SYNC\n"
            "kernel void test(global int *x) { USE(1 << 18) }\n"
            "kernel void test_more(global int *x) { local int u[4]; u[*x] = 0; USE(16 << 20) }\n"
            "kernel void new(global int *x) { USE(3) }\n"
            "#undef SYNC\n#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n"
            "kernel void split(global int *x) { USE(100) }\n",
            NULL));
  static const struct {
    const char *name;
    size_t bytes;
  } kernels[] = {{"test", 1 << 20}, {"new", 12}, {"split", 400}, {"test_more", (64 << 20) + 16}};
  anydev_kernel *kernel = NULL;
  for (size_t i = 0; i < COUNT_OF(kernels); i++) {
    anydev_kernel_info info = {.struct_size = sizeof info};
    ASSERT_OK(anydev_kernel_get(program, kernels[i].name, &kernel));
    ASSERT_OK(anydev_kernel_get_info(kernel, &info));
    ck_assert_uint_eq(info.local_memory_bytes, kernels[i].bytes);
  }
  ASSERT_ERROR(anydev_launch(anydev_default_queue(anydev_default_device()), kernel,
                             &(anydev_range){1, {1}, {0}}, (anydev_arg[]){ANYDEV_PTR(NULL)}, 1),
               TOO_LARGE, "bytes of local memory; the device has 1048576");
  ck_assert_int_eq(run(), 5);
}

LOOP_TEST(the_work_item_loop_is_vectorised, 3) {
  use_compiler(format("exec g++ -fopt-info-vec-optimized=%s \"$@\"", scratch_path("report")));
  static const char *const index_types[] = {"int", "uint", "size_t"};
  ASSERT_OK(
      build("kernel void triad(global float *a, global const float *b, global const float *c,\n"
            "                  float scale) {\n"
            "  INDEX i = get_global_id(0);\n"
            "  a[i] = b[i] + scale * c[i];\n"
            "}\n",
            format("-DINDEX=%s", index_types[_i])));
  ASSERT_CONTAINS(read_file(scratch_path("report"), NULL), "loop vectorized");
}

TEST(indices_go_beyond_32_bits) {
  ASSERT_OK(
      build("kernel void test(global int *out) {\n"
            "  if (get_global_id(0) == 0x100000004) *out = get_global_id(0) >> 30;\n"
            "}\n",
            NULL));
  ck_assert_int_eq(run_range(anydev_range_1d(0x100000005)), 4);
}

static const struct {
  const char *source, *options;
  int result;
} meanings[] = {
    {"kernel void test(global int *out) { int zero = *out, least = INT_MIN + zero; uint u = 7;\n"
     "  volatile long unused = 1 / zero + 1L % zero + least / (zero - 1); u /= zero; u %= zero;\n"
     "  float f = 7; f /= 2; u = 17; u %= 5 + zero;\n"
     "  *out = 3 * -7 / (2 + zero) % 4 * 100 + f * 2 + u + as_int(zero < 1); }",
     NULL, -190},
    {"\xef\xbb\xbfkernel void test(global int *out) {\r\n *out = __LINE__; }", NULL, 2},
    {"kernel void test(global int out[]) { *out = sizeof(1.5); }", NULL, 8},
    {"kernel void test(global int *out) { *out = sizeof(1.5e0) + sizeof(0xe); }",
     "-cl-single-precision-constant", 8},
    {"typedef global int *ints; kernel void test(ints out);\n"
     "kernel void test(ints out) { int linux = 1, unix = 2, y1 = 3; *out = linux + unix + y1; }",
     NULL, 6},
    {"kernel void inner(global int *out) { *out = 1 << 2 << 1; }\n"
     "kernel void test(global int *out) { inner(out); }",
     NULL, 8},
    {"constant const int size = 1 << 2; enum { BIT = 1 << 1 };\n"
     "kernel void test(global int *out) { int a[size]; switch (2) { case BIT: *out = sizeof a; } }",
     NULL, 16},
    {"#pragma OPENCL FP_CONTRACT OFF\n"
     "kernel void test(global int *out) { float x = *out + 1 + 0x1p-12f;\n"
     "  *out = 1 + (x * x - (1 + 0x1p-11f) == 0); }",
     NULL, 2},
    {"kernel void test(global int *out) { float x = 1 + 0x1p-12f + *out, square = x * x;"
     "  *out = 1 + (square - (1 + 0x1p-11f) == 0); }",
     NULL, 2},
};

TABLE_TEST(source_keeps_its_meaning, meanings) {
  ASSERT_OK(build(meanings[_i].source, meanings[_i].options));
  ck_assert_int_eq(run(), meanings[_i].result);
}

static const struct {
  const char *source, *message;
} refusals[] = {
    {"\nkernel void test(image2d_t x) {}",
     "<source>:2: error: 'image2d_t': this backend does not support images"},
    {"#define T half4\n\nT x;", "<source>:3: error: 'half4'"},
    {"kernel void test(global half *x) {\n\n *x = *x + 1; }", "<source>:3"},
    {"kernel void test(global int *x) {\n *x = sub_group_reduce_add(1); }", "<source>:2"},
    {"kernel void test(global int4 *x) { *x = (int4)(1, 2, 3); }", "wrong number of components"},
    {"kernel void test(global int2 *x) { *x = (*x).xz; }", "no such component"},
    {"kernel void test() {\n", "<source>:1: error: this '{' is never closed"},
    {"kernel void test() { (] }", "closes nothing"},
    {"int missing(int); kernel void test(global int *x) { *x = missing(1); }", "missing"},
    {"\n\\\n#error stop  here", "error: #error stop here"},
    {"#line 70 \"mine.cl\"\n#error", "mine.cl:70"},
    {"#if 1\n", "<source>:1: error: this #if has no #endif"},
    {"#if 1\n#else\n#else\n#endif", "<source>:3: error: this #else has no #if"},
    {"#if 1 / 0\n#endif", "division by zero"},
    {"#if (1\n#endif", "integer constant expression"},
    {"#include \"absent.h\"", "'absent.h' file not found"},
    {"#include \"/dev/zero\"", "file not found"},
    {"#define F(a, b) a\nF(1)", "<source>:2: error: the macro 'F' takes 2 arguments, not 1"},
    {"#define F(a) a\nF(1", "lacks its ')'"},
    {"#define F(a) a##+\nF(x)", "not one token"},
    {"/* open", "not closed"},
    {"\n#pragma pack(1)", "<source>:2: error: this backend does not support #pragma pack"},
    {"typedef struct __attribute__((packed)) { float m; float4 v; } S;", "vector in a packed"},
    {"struct I { int2 v; }; typedef struct I J; struct S { char c; J j; } __attribute__((packed));",
     "vector in a packed"},
    {"typedef float f4 __attribute__((ext_vector_type(4)));", "vector types other than"},
    {"typedef enum { A } __attribute__((packed)) E;", "attributes on an enum"},
    {"kernel void test() { int *p = (int[]){1, 2}; }", "array literals"},
};

TABLE_TEST(what_cannot_be_built_is_named_with_its_line, refusals) {
  ASSERT_ERROR(build(refusals[_i].source, NULL), BUILD, refusals[_i].message);
}

TEST(runaway_sources_are_stopped) {
  const char *header = write_text("self.h", "#include \"self.h\"\n");
  ASSERT_ERROR(build(format("#include \"%s\"", header), NULL), BUILD, "nested too deeply");
  const char *calls = "1";
  for (int i = 0; i < 300; i++) {
    calls = format("F(%s)", calls);
  }
  ASSERT_ERROR(build(format("#define F(x) x\nint a = %s;", calls), NULL), BUILD,
               "nested too deeply");
}

TEST(pragma_once_goes_by_the_file_and_not_by_its_path) {
  write_text("once.h", "#pragma once\nconstant int answer = 9;\n");
  ASSERT_OK(
      build("#include <once.h>\n#include \"./once.h\"\nkernel void test(global int *out) { *out = "
            "answer; }",
            format("-I%s", scratch_path(""))));
  ck_assert_int_eq(run(), 9);
}

TEST(source_must_be_text) {
  ASSERT_ERROR(build("", NULL), INVALID_ARGUMENT, "empty");
  ASSERT_ERROR(create(ANYDEV_FORMAT_OPENCL_C, "k\0e\0r\0", 6, NULL), BUILD, "UTF-16");
}

// These are written past the cache, in whole lines, between a head and a tail that are not.
LOOP_TEST(large_copies_and_fills_are_exact_at_any_alignment, 2) {
  enum { PATTERN = 32, SIZE = (32 << 20) + 7 * PATTERN, ROOM = SIZE + 256 };
  anydev_device *device = anydev_default_device();
  anydev_queue *queue = anydev_default_queue(device);
  unsigned char *filled = allocate(device, ANYDEV_MEMORY_SHARED, ROOM);
  unsigned char *copied = allocate(device, ANYDEV_MEMORY_SHARED, ROOM);
  unsigned char *expected = calloc(1, ROOM);
  size_t offset = (size_t)_i * PATTERN;
  ck_assert(expected);
  memset(filled, 0, ROOM);
  memset(copied, 0, ROOM);
  for (size_t i = 0; i < SIZE; i += PATTERN) {
    memcpy(expected + offset + i, "thirty-two bytes, none repeating", PATTERN);
  }
  ASSERT_OK(anydev_fill(queue, filled + offset, expected + offset, PATTERN, SIZE));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert(memcmp(filled, expected, ROOM) == 0);

  for (uint64_t i = 0; i < SIZE; i += 64) {
    memcpy(filled + offset + i, &i, sizeof i);
  }
  ASSERT_OK(anydev_copy(queue, copied + 3, filled + offset, SIZE));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert(memcmp(copied + 3, filled + offset, SIZE) == 0 && !copied[2] && !copied[SIZE + 3]);
  free(expected);
}

static const char barrier_source[] =
    "kernel void test(global int *out) {\n"
    "  int kept = get_local_id(0) + *out;\n"
    "  barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "  if (kept == 2) *out = ANSWER;\n"
    "}\n";

TEST(a_split_kernel_that_does_not_compile_runs_as_fibers) {
  use_compiler(
      "for word; do case $word in *.cpp) ! grep -q __split_ $word || exit 1; esac; done\n"
      "exec c++ \"$@\"");
  setenv("ANYDEV_VERBOSE", "1", 1);
  const char *log = capture_stderr();
  ASSERT_OK(build(barrier_source, "-DANSWER=5"));
  ck_assert_int_eq(run_range((anydev_range){1, {4}, {4}}), 5);
  ASSERT_CONTAINS(read_file(log, NULL), "did not compile, so they run as fibers");
  ASSERT_ERROR(build(barrier_source, NULL), BUILD, "<source>:4");
}

TEST(a_split_kernels_indices_go_beyond_32_bits) {
  ASSERT_OK(
      build("kernel void test(global int *out) {\n"
            "  size_t i = get_global_id(0);\n"
            "  barrier(CLK_LOCAL_MEM_FENCE);\n"
            "  if (get_local_id(0) == 0 && i == 0x100000400) *out = i >> 30;\n"
            "}\n",
            NULL));
  ck_assert_int_eq(run_range((anydev_range){1, {0x100000800}, {1024}}), 4);
}

static int add_args(const anydev_host_share *share) {
  *(int *)share->args[2] = *(const int *)share->args[1];
  *(int *)share->args[0] = *(int *)share->args[2] + *(const int *)share->user_data;
  return 0;
}

TEST(a_host_function_gets_pointers_values_local_memory_and_its_data) {
  int ten = 10;
  int five = 5;
  anydev_device *device = anydev_default_device();
  int *out = allocate(device, ANYDEV_MEMORY_SHARED, sizeof *out);
  anydev_range range = anydev_range_1d(1);
  anydev_arg args[] = {ANYDEV_PTR(out), ANYDEV_VALUE(five), ANYDEV_LOCAL(4)};
  ASSERT_OK(anydev_launch(anydev_default_queue(device), host_kernel(device, add_args, &ten), &range,
                          args, 3));
  ASSERT_OK(anydev_device_sync(device));
  ck_assert_int_eq(*out, 15);
}

TEST(a_bad_host_table_is_refused) {
  anydev_host_kernel table[2] = {{sizeof *table, "a", add_args, NULL, 0, NULL}};
  table[1] = table[0];
  ASSERT_ERROR(create(ANYDEV_FORMAT_HOST, table, 0, NULL), INVALID_ARGUMENT, "size");
  ASSERT_ERROR(create(ANYDEV_FORMAT_HOST, table, 2, NULL), INVALID_ARGUMENT, "size in bytes");
  ASSERT_ERROR(create(ANYDEV_FORMAT_HOST, table, sizeof table, NULL), BUILD,
               "two kernels are named");
  table[1].struct_size = 0;
  ASSERT_ERROR(create(ANYDEV_FORMAT_HOST, table, sizeof table, NULL), INVALID_ARGUMENT,
               "struct_size");
  anydev_param flagged = {ANYDEV_ARG_POINTER, 0, NULL, 1};
  table[1] = (anydev_host_kernel){sizeof *table, "b", add_args, &flagged, 1, NULL};
  ASSERT_ERROR(create(ANYDEV_FORMAT_HOST, table, sizeof table, NULL), INVALID_ARGUMENT,
               "parameter 0 of \"b\" has an unknown kind or flags");
  table[1].function = NULL;
  ASSERT_ERROR(create(ANYDEV_FORMAT_HOST, table, sizeof table, NULL), INVALID_ARGUMENT,
               "a function");
  ASSERT_OK(create(ANYDEV_FORMAT_HOST, table, sizeof *table, NULL));
  ASSERT_ERROR(anydev_program_get_binary(program, &(const void *){NULL}, &(size_t){0}), UNSUPPORTED,
               "no binary");
}

TEST(a_host_table_from_later_headers_works_unless_it_uses_what_they_add) {
  struct {
    anydev_host_kernel known;
    size_t added;
  } table[2] = {{{sizeof *table, "a", add_args, NULL, 0, NULL}, 0},
                {{sizeof *table, "b", add_args, NULL, 0, NULL}, 0}};
  ASSERT_OK(create(ANYDEV_FORMAT_HOST, table, sizeof table, NULL));
  ASSERT_OK(anydev_kernel_get(program, "b", &(anydev_kernel *){NULL}));
  table[1].added = 1;
  ASSERT_ERROR(create(ANYDEV_FORMAT_HOST, table, sizeof table, NULL), UNSUPPORTED, "sets a field");
}

static void count_release(void *count) {
  ++*(int *)count;
}

TEST(a_kernel_works_on_the_applications_own_memory) {
  anydev_device *device = anydev_default_device();
  anydev_queue *queue = anydev_default_queue(device);
  int numbers[3] = {1, 2, 3};
  int releases = 0;
  struct {
    anydev_foreign_memory known;
    size_t added;
  } memory = {
      {sizeof memory, ANYDEV_MEMORY_HOST, numbers, NULL, sizeof numbers, count_release, &releases},
      1};
  void *imported;
  ASSERT_ERROR(anydev_memory_import(device, &memory.known, &imported), UNSUPPORTED, "sets a field");
  memory.added = 0;
  ASSERT_OK(anydev_memory_import(device, &memory.known, &imported));
  ASSERT_OK(build(answer_source, "-DANSWER=42"));
  anydev_kernel *kernel;
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  anydev_range range = anydev_range_1d(1);
  ASSERT_OK(
      anydev_launch(queue, kernel, &range, (anydev_arg[]){ANYDEV_PTR((int *)imported + 1)}, 1));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_mem_eq(numbers, ((int[]){1, 42, 3}), sizeof numbers);
  ASSERT_OK(anydev_free(imported));
  ck_assert_int_eq(releases, 1);
  ASSERT_ERROR(anydev_queue_import(device, NULL, 0, &queue), UNSUPPORTED, "no native queues");
}

static void *import_and_free(void *address) {
  anydev_foreign_memory memory = {sizeof memory, ANYDEV_MEMORY_HOST, address, .size = 4};
  for (int i = 0; i < 20000; i++) {
    void *pointer;
    bool is_imported =
        anydev_memory_import(anydev_default_device(), &memory, &pointer) == ANYDEV_OK;
    if (!is_imported || pointer != address || anydev_free(pointer) != ANYDEV_OK) return NULL;
  }
  return address;
}

TEST(threads_may_import_and_free_one_address) {
  int word;
  pthread_t thread;
  void *result;
  ck_assert(pthread_create(&thread, NULL, import_and_free, &word) == 0);
  ck_assert_ptr_eq(import_and_free(&word), &word);
  pthread_join(thread, &result);
  ck_assert_ptr_eq(result, &word);
}
