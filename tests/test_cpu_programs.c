// The CPU plugin's programs: host functions, and OpenCL C.
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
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

TEST(a_binary_of_another_kind_is_refused) {
  ASSERT_ERROR(create(ANYDEV_FORMAT_NATIVE, "\177ELF and so on", 14, NULL), BUILD,
               "not a binary that");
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

TEST(each_kernels_local_variables_count_against_the_limit) {
  ASSERT_OK(
      build("#define USE(size) local int t[size]; t[*x] = 5; SYNC; *x = t[0];\n"
            "#define SYNC\n"
            "kernel void test(global int *x) { USE(1 << 18) }\n"
            "kernel void test_more(global int *x) { local int u[4]; u[*x] = 0; *x = *u;\n"
            "                                       USE(16 << 20) }\n"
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

// ---- Memory that is large or crooked

static const char large_source[] =
    "int deep(int item, int place) {\n"
    "  volatile int many[BYTES / 4];\n"
    "  for (int i = 0; i < BYTES / 4; i += 1024) many[i] = item;\n"
    "  SYNC;\n"
    "  return many[place * 1024];\n"
    "}\n"
    "kernel void test(global int *out) { atomic_add(out, deep(get_global_id(0), get_local_id(0))); "
    "}";

static const struct {
  const char *options, *refusal;
} private_sizes[] = {
    {"-DBYTES=(12<<20) -DSYNC=", NULL},
    {"-DBYTES=(64<<20) -DSYNC=", NULL},
    {"-DBYTES=(4<<20) -DSYNC=barrier(0)", NULL},
    {"-DBYTES=(65<<20) -DSYNC=", "kernel 'test' needs 68157440 bytes of private memory"},
    {"-DBYTES=(1L<<40) -DSYNC=", "a work-item has 67108864"},
    {"-DBYTES=(9<<20) -DSYNC=barrier(0)", "a work-item that meets barriers has 8388608"},
};

TABLE_TEST(a_private_array_of_any_size_works_or_is_refused, private_sizes) {
  if (private_sizes[_i].refusal) {
    ASSERT_ERROR(build(large_source, private_sizes[_i].options), BUILD, private_sizes[_i].refusal);
    return;
  }
  ASSERT_OK(build(large_source, private_sizes[_i].options));
  ck_assert_int_eq(run_range((anydev_range){1, {8}, {4}}), 28);
}

TEST(a_struct_larger_than_a_stack_is_passed_to_a_function_that_forbids_inlining) {
  ASSERT_OK(
      build("typedef struct { int at[3 << 20]; } large;\n"
            "__attribute__((noinline)) int next(large all, int i) { return ++all.at[i]; }\n"
            "kernel void test(global int *out) {\n"
            "  large all;\n"
            "  all.at[*out] = 5;\n"
            "  *out = next(all, *out) * 10 + all.at[*out];\n"
            "}\n",
            NULL));
  ck_assert_int_eq(run(), 65);
}

TEST(code_that_could_not_be_loaded_is_refused_as_it_is_compiled) {
  ASSERT_ERROR(build("kernel void test(global int *x) { *x = __builtin_powif(2, *x); }", NULL),
               BUILD, "the code needs '__powisf2'");
}

TEST(vectors_may_be_at_any_address) {
  ASSERT_OK(
      build("typedef struct { float8 a, b; } pair;\n"
            "kernel void test(global float8 *all, global pair *pairs) {\n"
            "  float spare[9] = {0};\n"
            "  *(float8 *)(spare + (all->s0 == 1)) = all[0] + all[1];\n"
            "  all[0] = vload8(0, spare + 1);\n"
            "  pairs[1] = pairs[0];\n"
            "}\n",
            NULL));
  anydev_device *device = anydev_default_device();
  char *memory = allocate(device, ANYDEV_MEMORY_SHARED, 256);
  anydev_kernel *kernel;
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  for (size_t offset = 1; offset <= 16; offset *= 2) {
    float values[32] = {[0] = 1, [7] = 2, [15] = 3};
    memcpy(memory + offset, values, sizeof values);
    ASSERT_OK(
        anydev_launch(anydev_default_queue(device), kernel, &(anydev_range){1, {1}, {0}},
                      (anydev_arg[]){ANYDEV_PTR(memory + offset), ANYDEV_PTR(memory + offset)}, 2));
    ASSERT_OK(anydev_device_sync(device));
    memcpy(values, memory + offset, sizeof values);
    ck_assert(values[7] == 5 && values[23] == 5 && values[31] == 3);
  }
}

// Some of the addresses straddle a cache line.
TEST(atomics_may_be_at_any_address) {
  enum { ITEMS = 40000 };
  ASSERT_OK(
      build("kernel void test(global uint *count, global atomic_ulong *sum) {\n"
            "  ulong seen = atomic_load(sum), ticket = atomic_inc(count);\n"
            "  while (!atomic_compare_exchange_weak(sum, &seen, seen + ticket)) {}\n"
            "  if (ticket == 0) atomic_store(sum + 1, 7);\n"
            "}\n",
            "-cl-std=CL3.0"));
  anydev_device *device = anydev_default_device();
  char *memory = allocate(device, ANYDEV_MEMORY_SHARED, 256);
  anydev_kernel *kernel;
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  for (size_t offset = 56; offset < 64; offset++) {
    char *start = (char *)memset(memory, 0, 256) + offset;
    ASSERT_OK(anydev_launch(anydev_default_queue(device), kernel, &(anydev_range){1, {ITEMS}, {0}},
                            (anydev_arg[]){ANYDEV_PTR(start), ANYDEV_PTR(start + 64)}, 2));
    ASSERT_OK(anydev_device_sync(device));
    uint64_t words[10];
    memcpy(words, start, sizeof words);
    ck_assert(words[0] == ITEMS && words[8] == ITEMS / 2 * (ITEMS - 1) && words[9] == 7);
  }
}

// A vector of work-items may not read or write more than its active lanes would.
TEST(lanes_stop_at_the_ends_of_the_applications_memory) {
  enum { COUNT = 1021 };
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ck_assert(pages != MAP_FAILED && mprotect(pages + page, page, PROT_READ | PROT_WRITE) == 0);
  int *last = (int *)(void *)(pages + 2 * page) - COUNT;
  int *first = (int *)(void *)(pages + page);
  for (int i = 0; i < COUNT; i++) {
    last[i] = 1;
  }
  ASSERT_OK(
      build("kernel void test(global int *out) {\n"
            "  global int *first = (global int *)FIRST, *last = (global int *)LAST;\n"
            "  int i = get_global_id(0), sum = 0;\n"
            "  if (i < COUNT) sum += last[i];\n"
            "  if (i >= 3 && i < 6) sum += first[i - 3] * 0x100000 > 0x100000;\n"
            "  if (i < 256) sum += last[4 * i];\n"
            "  if (i < COUNT) sum += last[COUNT - 1 - i];\n"
            "  atomic_add(out + 0, sum);\n"
            "}\n",
            format("-DFIRST=%pUL -DLAST=%pUL -DCOUNT=%d", (void *)first, (void *)last, COUNT)));
  ck_assert_int_eq(run_range((anydev_range){1, {1024}, {0}}), 2 * COUNT + 256);
}

// ---- Meaning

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
    {"kernel void test(global int *out) { int4 v = (int4)((int2)(1), ((int4)(*out + 2)).even);\n"
     "  *out = v.x + 10 * v.y + 100 * v.z + 1000 * v.w; }",
     NULL, 2211},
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

TEST(a_header_that_includes_itself_is_stopped) {
  const char *header = write_text("self.h", "#include \"self.h\"\n");
  ASSERT_ERROR(build(format("#include \"%s\"", header), NULL), BUILD, "nested too deeply");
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
