// Uses of memory that are right in anydev's terms, and must be defined in OpenCL's.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#include "opencl/strict_icd.h"
#include "support/harness.h"

enum { WORDS = 1024, BYTES = WORDS * sizeof(int), THREADS = 4 };

static struct strict_control *strict;
static anydev_device *device;
static anydev_queue *first, *second;
static anydev_program *program;
static anydev_kernel *add_one;
static cl_context context;
static const cl_icd_dispatch *cl;

static void start(const char *tier) {
  setenv("OCL_ICD_VENDORS", STRICT_ICD, 1);
  use_config(format("[plugin opencl]\nenabled = yes\nmemory = %s", tier));
  device = device_named("opencl");
  first = create_queue(device);
  second = create_queue(device);
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C,
                                  "kernel void add_one(global int *out, global const int *in) {\n"
                                  "  if (out) *out = *in + 1;\n"
                                  "}",
                                  0, NULL, &program));
  ASSERT_OK(anydev_kernel_get(program, "add_one", &add_one));
  anydev_native_device native = {.struct_size = sizeof native};
  ASSERT_OK(anydev_device_get_native(device, &native));
  strict = dlsym(dlopen(STRICT_ICD, RTLD_NOW), "strict");
  context = native.context;
  cl = *(cl_icd_dispatch **)context;
}

static void reload_program(void) {
  const void *binary;
  size_t size;
  ASSERT_OK(anydev_program_get_binary(program, &binary, &size));
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_NATIVE, binary, size, NULL, &program));
}

static void reload_kernel(void) {
  reload_program();
  ASSERT_OK(anydev_kernel_get(program, "add_one", &add_one));
}

static void launch(anydev_queue *queue, int *out, const int *in) {
  anydev_range range = anydev_range_1d(1);
  ASSERT_OK(
      anydev_launch(queue, add_one, &range, (anydev_arg[]){ANYDEV_PTR(out), ANYDEV_PTR(in)}, 2));
}

static void fill(anydev_queue *queue, int *words, size_t count, int value) {
  ASSERT_OK(anydev_fill(queue, words, &value, sizeof value, count * sizeof value));
}

static int *new_words(void) {
  int *words = allocate(device, ANYDEV_MEMORY_DEVICE, BYTES);
  fill(first, words, WORDS, 0);
  ASSERT_OK(anydev_queue_sync(first));
  return words;
}

static int word_at(anydev_queue *queue, const int *word) {
  int value;
  ASSERT_OK(anydev_copy(queue, &value, word, sizeof value));
  return value;
}

static int wait_for_gate(void *queue, void *gate) {
  return cl->clEnqueueBarrierWithWaitList(queue, 1, (cl_event[]){gate}, NULL);
}

static cl_event hold(anydev_queue *queue) {
  cl_event gate = cl->clCreateUserEvent(context, NULL);
  ASSERT_OK(anydev_queue_run_native(queue, wait_for_gate, gate, NULL, 0));
  return gate;
}

static void let_go(cl_event gate) {
  ck_assert(cl->clSetUserEventStatus(gate, CL_COMPLETE) == CL_SUCCESS);
}

static void do_nothing(int number) {
  (void)number;
}

TEST(a_launch_that_waits_its_turn_leaves_sigchld_alone) {
  start("svm");
  int *words = new_words();
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = do_nothing}, NULL);
  cl_event gate = hold(first);
  launch(first, words, words);
  struct sigaction now;
  ck_assert(sigaction(SIGCHLD, NULL, &now) == 0 && now.sa_handler == do_nothing);
  let_go(gate);
  ck_assert_int_eq(word_at(first, words), 1);
  ck_assert(sigaction(SIGCHLD, NULL, &now) == 0 && now.sa_handler == do_nothing);
}

// ---- Buffers

LOOP_TEST(a_held_queue_delays_neither_neighbours_nor_readers_nor_other_ranges, 2) {
  start("buffer");
  if (_i) reload_kernel();
  int *input = new_words();
  int *left = new_words();
  int *right = new_words();
  cl_event gate = hold(first);
  launch(first, left + WORDS / 2, input);
  fill(second, right, WORDS, 5);
  launch(second, right, input);
  ASSERT_OK(anydev_copy(second, left, right, BYTES / 2));
  ck_assert_int_eq(word_at(second, left), 1);
  let_go(gate);
  ck_assert_int_eq(word_at(first, left + WORDS / 2), 1);
}

TEST(a_wait_for_an_event_is_not_widened_to_later_work) {
  start("buffer");
  int *words = new_words();
  launch(first, words, words);
  anydev_event *event = record(first);
  cl_event gate = hold(first);
  ASSERT_OK(anydev_queue_wait_event(second, event));
  ck_assert_int_eq(word_at(second, words), 1);
  let_go(gate);
}

static void *work_on_own_part(void *part) {
  anydev_queue *queue = create_queue(device);
  int *words = part;
  for (int round = 0; round < 50; round++) {
    launch(queue, words, words);
    ASSERT_OK(anydev_copy(queue, words + 1, words, sizeof *words));
    fill(queue, words + 2, 1, round);
    if (round % 16 == 0) ck_assert_int_eq(word_at(queue, words + 1), round + 1);
  }
  ASSERT_OK(anydev_queue_destroy(queue));
  return NULL;
}

TEST(threads_can_work_on_parts_of_one_allocation) {
  start("buffer");
  int *words = new_words();
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    ck_assert(!pthread_create(&threads[i], NULL, work_on_own_part, words + i * WORDS / THREADS));
  }
  for (int i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
  }
  ASSERT_OK(anydev_device_sync(device));
  for (int i = 0; i < THREADS; i++) {
    ck_assert_int_eq(word_at(first, words + i * WORDS / THREADS + 1), 50);
  }
}

TEST(overlapping_work_of_several_queues_runs_in_the_order_of_submission) {
  start("buffer");
  int *words = new_words();
  anydev_queue *queues[] = {first, second, create_queue(device)};
  int expected[WORDS] = {0};
  unsigned seed = 1;
  for (int i = 1; i <= 2000; i++) {
    anydev_queue *queue = queues[(size_t)rand_r(&seed) % COUNT_OF(queues)];
    size_t count = 1 + (size_t)rand_r(&seed) % 100;
    size_t to = (size_t)rand_r(&seed) % (WORDS - count);
    size_t from = (size_t)rand_r(&seed) % (WORDS - count);
    bool is_copy = i % 2 && (to + count <= from || from + count <= to);
    if (is_copy) ASSERT_OK(anydev_copy(queue, words + to, words + from, count * sizeof *words));
    if (!is_copy) fill(queue, words + to, count, i);
    for (size_t j = 0; j < count; j++) {
      expected[to + j] = is_copy ? expected[from + j] : i;
    }
    if (i % 50 == 0) ASSERT_OK(anydev_queue_sync(queue));
  }
  int found[WORDS];
  ASSERT_OK(anydev_copy(first, found, words, BYTES));
  ck_assert_mem_eq(found, expected, BYTES);
}

TEST(more_ranges_than_are_kept_can_be_in_use) {
  start("buffer");
  int *words = new_words();
  for (int i = 0; i < WORDS; i++) {
    fill(i % 3 ? first : second, words + i, 1, i);
    if (i % 400 == 399) ASSERT_OK(anydev_device_sync(device));
  }
  ASSERT_OK(anydev_device_sync(device));
  for (int i = 0; i < WORDS; i++) {
    ck_assert_int_eq(word_at(first, words + i), i);
  }
}

TEST(ranges_that_each_overlap_the_last_do_not_pile_up) {
  start("buffer");
  int *words = allocate(device, ANYDEV_MEMORY_DEVICE, 256 * BYTES);
  for (int i = 0; i < 3000; i++) {
    fill(first, words + i * 64, 128, i);
    if (i % 20 == 19) ck_assert_int_eq(word_at(first, words + i * 64), i);
    ck_assert_int_lt(strict->sub_buffers, 300);
  }
  ASSERT_OK(anydev_free(words));
  ASSERT_OK(anydev_device_sync(device));
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert_int_eq(strict->sub_buffers, 0);
}

static int *import_buffer(cl_mem buffer, size_t size) {
  anydev_foreign_memory memory = {.struct_size = sizeof memory, .buffer = buffer, .size = size};
  void *pointer;
  ASSERT_OK(anydev_memory_import(device, &memory, &pointer));
  return pointer;
}

TEST(a_buffer_and_its_sub_buffer_can_both_be_imported) {
  start("buffer");
  cl_mem buffer = cl->clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
  cl_mem part = cl->clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                      &(cl_buffer_region){BYTES / 2, BYTES / 2}, NULL);
  int *whole = import_buffer(buffer, BYTES);
  int *half = import_buffer(part, BYTES / 2);
  fill(first, whole, 1, 6);
  launch(first, whole, whole);
  fill(second, half, 1, 9);
  ASSERT_OK(anydev_device_sync(device));
  ck_assert_int_eq(word_at(first, whole), 7);
  ck_assert_int_eq(word_at(first, whole + WORDS / 2), 9);
}

struct place {
  void *buffer;
  size_t offset;
};

static int write_three(void *queue, void *user_data) {
  const struct place *place = user_data;
  return cl->clEnqueueFillBuffer(queue, place->buffer, &(int){3}, sizeof(int), place->offset,
                                 sizeof(int), 0, NULL, NULL);
}

TEST(a_native_handle_can_be_used_beside_work_on_a_neighbour) {
  start("buffer");
  int *ours = new_words();
  int *theirs = new_words() + 5;
  struct place place;
  ASSERT_OK(anydev_pointer_get_native(theirs, &place.buffer, &place.offset));
  launch(first, ours, ours);
  ASSERT_OK(anydev_queue_run_native(second, write_three, &place, (const void *[]){theirs}, 1));
  ck_assert_int_eq(word_at(second, theirs), 3);
}

// ---- SVM

TEST(an_idle_slab_outlives_the_launches_that_list_it) {
  start("svm");
  ASSERT_OK(anydev_free(allocate(device, ANYDEV_MEMORY_DEVICE, 1 << 20)));
  cl_event gate = hold(first);
  launch(first, NULL, NULL);
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert_uint_eq(stats_of(device).reserved_bytes, 0);
  launch(second, NULL, NULL);
  ASSERT_OK(anydev_queue_sync(second));
  let_go(gate);
  ASSERT_OK(anydev_queue_sync(first));
  ck_assert_int_eq(strict->svm_frees, 1);
}

static void release(void *pointer) {
  cl->clSVMFree(context, pointer);
}

static void *import_svm(void) {
  void *pointer = cl->clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0);
  anydev_foreign_memory memory = {
      sizeof memory, ANYDEV_MEMORY_DEVICE, pointer, NULL, BYTES, release, pointer};
  ASSERT_OK(anydev_memory_import(device, &memory, &pointer));
  return pointer;
}

TEST(an_import_outlives_the_launches_that_list_it) {
  start("svm");
  void *imported = import_svm();
  cl_event early = hold(first);
  ASSERT_OK(anydev_free(imported));
  cl_event late = hold(second);
  launch(second, NULL, NULL);
  let_go(early);
  ASSERT_OK(anydev_queue_sync(first));
  ASSERT_OK(anydev_pool_trim(device));
  let_go(late);
  ASSERT_OK(anydev_device_sync(device));
  ck_assert_int_eq(strict->svm_frees, 1);
}

static sem_t has_arrived, may_go_on;

static void pause_launch(void) {
  sem_post(&has_arrived);
  sem_wait(&may_go_on);
}

static void *launch_nothing(void *queue) {
  launch(queue, NULL, NULL);
  return NULL;
}

LOOP_TEST(memory_outlives_a_launch_that_another_thread_is_submitting, 2) {
  start("svm");
  void *memory = _i ? import_svm() : allocate(device, ANYDEV_MEMORY_DEVICE, 1 << 20);
  sem_init(&has_arrived, 0, 0);
  sem_init(&may_go_on, 0, 0);
  strict->on_launch = pause_launch;
  pthread_t thread;
  ck_assert(!pthread_create(&thread, NULL, launch_nothing, first));
  sem_wait(&has_arrived);
  ASSERT_OK(anydev_free(memory));
  ASSERT_OK(anydev_pool_trim(device));
  sem_post(&may_go_on);
  pthread_join(thread, NULL);
  ASSERT_OK(anydev_device_sync(device));
  ck_assert_int_eq(strict->svm_frees, 1);
}

// ---- How many of the driver's commands one of ours takes

LOOP_TEST(many_rows_are_one_rectangle_in_each_tier, 2) {
  start(_i ? "svm" : "buffer");
  static char plain[BYTES];
  char *memory = allocate(device, ANYDEV_MEMORY_DEVICE, BYTES);
  ASSERT_OK(anydev_copy_2d(first, memory, 64, plain, 16, 16, 64));
  ASSERT_OK(anydev_copy_2d(first, plain, 16, memory + 32, 64, 16, 64));
  if (_i) ASSERT_OK(anydev_copy_2d(first, memory + 32, 64, memory, 64, 16, 64));
  ck_assert_int_eq(strict->rectangles, 2 + _i);
}

enum { MAX_ITEMS = 257 * 257 * 19 };
static int pieces;

static void count_piece(void) {
  pieces++;
}

// The kernels add the number of work-items to their own words.
static void expect_pieces(const char *name, anydev_range range, int expected) {
  static int words[MAX_ITEMS + 1];
  size_t items = range.global[0] * range.global[1] * range.global[2];
  size_t size = (items + 1) * sizeof *words;
  int *out = allocate(device, ANYDEV_MEMORY_DEVICE, size);
  anydev_kernel *kernel;
  ASSERT_OK(anydev_kernel_get(program, name, &kernel));
  ASSERT_OK(anydev_fill(first, out, &(int){0}, sizeof(int), size));
  pieces = 0;
  strict->on_launch = count_piece;
  ASSERT_OK(anydev_launch(first, kernel, &range, (anydev_arg[]){ANYDEV_PTR(out)}, 1));
  ASSERT_OK(anydev_copy(first, words, out, size));
  ck_assert_int_eq(pieces, expected);
  for (size_t i = 0; i <= items; i++) {
    if (words[i] != (i < items ? (int)items : 0))
      ck_abort_msg("%s: word %zu is %d", name, i, words[i]);
  }
}

TEST(a_prime_launch_is_split_unless_the_kernel_could_tell_even_once_saved) {
  static const char source[] =
      "kernel void size(global int *x) {\n"
      "  size_t width = get_global_size(0), height = get_global_size(1);\n"
      "  x += (get_global_id(2) * height + get_global_id(1)) * width + get_global_id(0);\n"
      "  *x += width * height * get_global_size(2);\n"
      "}\n"
      "kernel void groups(global int *x) {\n"
      "  x[get_global_id(0)] += get_num_groups(0) * get_local_size(0);\n"
      "}";
  // Its rest has a larger offset than PoCL expects.
  const anydev_range prime = {1, {65539, 1, 1}, {0}};
  start("buffer");
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program));
  expect_pieces("size", (anydev_range){3, {257, 257, 19}, {0}}, 3);
  for (int round = 0; round < 2; round++) {
    if (round) reload_program();
    expect_pieces("size", prime, 2);
    expect_pieces("groups", prime, 1);
    anydev_kernel *kernel;
    anydev_range range = {3, {1, 1, 1}, {0}};
    ASSERT_OK(anydev_kernel_get(program, "size", &kernel));
    ASSERT_ERROR(anydev_launch_offset(first, kernel, &range, (size_t[]){0, 0, 0x6b4d0000},
                                      (anydev_arg[]){ANYDEV_PTR(NULL)}, 1),
                 UNSUPPORTED, "offset[2]");
  }
}

TEST(the_preamble_leaves_the_line_numbers_of_a_log_alone) {
  start("buffer");
  ASSERT_ERROR(
      anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C,
                            "\nkernel void k() { get_global_size(missing); }", 0, NULL, &program),
      BUILD, ":2:35");
}
