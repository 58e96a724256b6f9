// What only a real NVIDIA GPU can show. tools/test-gpu runs it. It allocates no managed memory.
#include <dlfcn.h>
#include <stdatomic.h>

#include "support.h"

static anydev_device *gpu;
static anydev_queue *queue;

static const char kernels[] =
    "extern \"C\" __global__ void iota(unsigned *out, unsigned first) {\n"
    "  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "  out[i] = first + i;\n"
    "}\n"
    "namespace demo {\n"
    "__global__ void reverse(unsigned *words, unsigned gap) {\n"
    "  extern __shared__ unsigned shared[];\n"
    "  shared[threadIdx.x * gap] = words[threadIdx.x];\n"
    "  __syncthreads();\n"
    "  words[threadIdx.x] = shared[(blockDim.x - 1 - threadIdx.x) * gap];\n"
    "}\n"
    "}\n"
    "__global__ void await(volatile unsigned *gate) {\n"
    "  long long start = clock64();\n"
    "  while (!gate[0] && clock64() - start < 4000000000) {}\n"
    "  gate[1] = gate[0];\n"
    "}\n";

static void start(void) {
  const char *config = "[plugin cuda]\nshared = pinned\n[plugin opencl]\nmemory = buffer\n";
  setenv("ANYDEV_CONFIG", write_text("gpu.conf", config), 1);
  gpu = device_named("cuda:0");
  queue = anydev_default_queue(gpu);
  load_raw_driver("libcuda.so.1");
}

static anydev_device *same_card_in_opencl(void) {
  return device_named("opencl:gpu");
}

static anydev_kernel *cuda_kernel(const char *name) {
  return kernel_of(build(gpu, ANYDEV_FORMAT_CUDA_C, kernels, 0, NULL), name);
}

static void expect_sequence(anydev_queue *on, const void *words, size_t count, uint32_t first) {
  uint32_t *seen = malloc(count * sizeof *seen);
  ASSERT_OK(anydev_copy(on, seen, words, count * sizeof *seen));
  for (size_t i = 0; i < count; i++) {
    if (seen[i] != first + i) ck_abort_msg("word %zu is %u, not %zu", i, seen[i], first + i);
  }
  free(seen);
}

// ---- Beside NVIDIA's OpenCL

TEST(the_card_is_listed_twice_and_marked_as_one) {
  const anydev_device_info *cuda = anydev_device_get_info(gpu);
  const anydev_device_info *opencl = anydev_device_get_info(same_card_in_opencl());
  ck_assert(cuda->has_uuid && memcmp(cuda->uuid, opencl->uuid, sizeof cuda->uuid) == 0);
  ck_assert_str_eq(cuda->pci_address, opencl->pci_address);
  ck_assert_int_eq(cuda->duplicate_of, -1);
  ck_assert_int_eq(opencl->duplicate_of, anydev_device_to_index(gpu));
  ck_assert_str_eq(selected_ids(format("cuda:0;%s", opencl->id), ANYDEV_SELECT_DISTINCT), "cuda:0");
}

LOOP_TEST(memory_is_copied_between_the_two_backends, 2) {
  enum { COUNT = 20000000, SIZE = 4 * COUNT };
  anydev_queue *other = anydev_default_queue(same_card_in_opencl());
  void *first = allocate(gpu, ANYDEV_MEMORY_DEVICE, SIZE);
  void *middle = allocate(same_card_in_opencl(), ANYDEV_MEMORY_DEVICE, SIZE);
  void *last = allocate(gpu, ANYDEV_MEMORY_DEVICE, SIZE);
  anydev_queue *copier = _i ? other : queue;
  ASSERT_OK(
      anydev_launch(queue, cuda_kernel("iota"), RANGE(COUNT, 0), ARGS(ANYDEV_PTR(first), UINT(7))));
  ASSERT_OK(anydev_queue_wait_event(copier, record(queue)));
  ASSERT_OK(anydev_copy(copier, middle, first, SIZE));
  ASSERT_OK(anydev_copy(copier, last, middle, SIZE));
  ASSERT_OK(anydev_queue_sync(copier));
  expect_sequence(other, middle, COUNT, 7);
  expect_sequence(queue, last, COUNT, 7);
}

LOOP_TEST(a_copy_and_a_fill_above_4_gib_are_whole, 2) {
  const size_t size = ((size_t)4 << 30) + (64 << 20);
  const size_t count = size / sizeof(uint64_t);
  anydev_device *device = _i ? same_card_in_opencl() : gpu;
  anydev_queue *on = anydev_default_queue(device);
  char *first = allocate(device, ANYDEV_MEMORY_DEVICE, size);
  char *second = allocate(device, ANYDEV_MEMORY_DEVICE, size);
  uint64_t *words = malloc(size);
  ck_assert(words);
  for (size_t i = 0; i < count; i++) {
    words[i] = i;
  }
  const uint64_t pattern = 0x0123456789abcdef;
  ASSERT_OK(anydev_copy(on, first, words, size));
  ASSERT_OK(anydev_copy(on, second, first, size));
  ASSERT_OK(anydev_fill(on, first, &pattern, sizeof pattern, size));
  for (int is_copy = 0; is_copy < 2; is_copy++) {
    ASSERT_OK(anydev_copy(on, words, is_copy ? second : first, size));
    for (size_t i = 0; i < count; i++) {
      if (words[i] != (is_copy ? i : pattern)) ck_abort_msg("word %zu is wrong (%d)", i, is_copy);
    }
  }
  free(words);
}

// ---- Programs

static int capability(void) {
  int major;
  int minor;
  ASSERT_CUDA(raw.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
  ASSERT_CUDA(raw.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0));
  return 10 * major + minor;
}

enum form { SOURCE, PTX, CUBIN, SAVED, SAVED_FOR_ANOTHER_CARD, FORM_COUNT };

static anydev_program *build_as(enum form form) {
  if (form == PTX || form == CUBIN) {
    struct compiled code = compile_with_nvrtc(kernels, capability());
    return form == PTX ? build(gpu, ANYDEV_FORMAT_NATIVE, code.ptx, strlen(code.ptx), NULL)
                       : build(gpu, ANYDEV_FORMAT_NATIVE, code.cubin, code.cubin_size, NULL);
  }
  const char *options = form == SAVED_FOR_ANOTHER_CARD ? "-arch=sm_75" : NULL;
  anydev_program *program = build(gpu, ANYDEV_FORMAT_CUDA_C, kernels, 0, options);
  if (form == SOURCE) return program;
  const void *binary;
  size_t size;
  ASSERT_OK(anydev_program_get_binary(program, &binary, &size));
  return build(gpu, ANYDEV_FORMAT_NATIVE, binary, size, NULL);
}

LOOP_TEST(every_form_of_a_program_runs_and_checks_its_arguments, FORM_COUNT) {
  anydev_program *program = build_as((enum form)_i);
  anydev_kernel *iota = kernel_of(program, "iota");
  uint32_t *words = allocate(gpu, ANYDEV_MEMORY_SHARED, 4 * 10007);
  ASSERT_OK(anydev_launch(queue, iota, RANGE(10007, 0), ARGS(ANYDEV_PTR(words), UINT(3))));
  expect_sequence(queue, words, 10007, 3);
  ASSERT_ERROR(anydev_launch(queue, iota, RANGE(1, 0), ARGS(ANYDEV_PTR(words))), INVALID_ARGUMENT,
               "takes 2 arguments, not 1");
  ASSERT_ERROR(anydev_launch(queue, iota, RANGE(1, 0), ARGS(UINT(0), UINT(0))), INVALID_ARGUMENT,
               "argument 0 is 4 bytes, the kernel takes 8");

  size_t all = anydev_device_get_info(gpu)->local_memory_bytes;
  ASSERT_OK(anydev_launch(queue, kernel_of(program, "demo::reverse"), RANGE(64, 64),
                          ARGS(ANYDEV_PTR(words), UINT(all / 4 / 64), ANYDEV_LOCAL(all))));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert(words[0] == 66 && words[63] == 3);
}

TEST(infinity_and_nan_have_the_usual_bits) {
  static const char source[] =
      "kernel void test(global float2 *x) { *x = (float2)(INFINITY, NAN); }";
  anydev_kernel *kernel = kernel_of(build(gpu, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL), "test");
  uint32_t *words = allocate(gpu, ANYDEV_MEMORY_SHARED, 8);
  ASSERT_OK(anydev_launch(queue, kernel, RANGE(1, 0), ARGS(ANYDEV_PTR(words))));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert(words[0] == 0x7f800000 && words[1] == 0x7fc00000);
}

TEST(bad_ptx_comes_with_the_drivers_log) {
  static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n.entry k() { oops; }";
  anydev_program *program;
  ASSERT_ERROR(anydev_program_create(gpu, ANYDEV_FORMAT_NATIVE, ptx, sizeof ptx, NULL, &program),
               BUILD, "line 4");
}

TEST(opencl_c_spans_several_grids_and_has_all_local_memory) {
  static const char source[] =
      "kernel void test(global uint *out, local char *first, local uint *second, uint last) {\n"
      "  first[0] = 1;\n"
      "  second[last] = get_group_id(1);\n"
      "  barrier(CLK_LOCAL_MEM_FENCE);\n"
      "  if (get_num_groups(1) == 70000) out[get_global_id(1)] = first[0] + second[last];\n"
      "}\n";
  anydev_kernel *kernel = kernel_of(build(gpu, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL), "test");
  void *out = allocate(gpu, ANYDEV_MEMORY_DEVICE, 4 * 70000);
  size_t size = anydev_device_get_info(gpu)->local_memory_bytes - 256;
  ASSERT_OK(anydev_launch(
      queue, kernel, &(anydev_range){2, {1, 70000}, {1, 1}},
      ARGS(ANYDEV_PTR(out), ANYDEV_LOCAL(1), ANYDEV_LOCAL(size), UINT(size / 4 - 1))));
  expect_sequence(queue, out, 70000, 1);
}

// Each has over 2^31 work-items, and so takes two grids.
static const anydev_range long_ranges[] = {{1, {2147483659, 1, 1}, {0}},
                                           {2, {65537, 32771, 1}, {0}},
                                           {3, {1031, 1031, 2027}, {0}},
                                           {3, {1, 3, 715827947}, {0}},
                                           {1, {2147483904, 1, 1}, {256}}};

TABLE_TEST(every_item_of_a_long_range_runs_once_with_its_own_ids, long_ranges) {
  static const char source[] =
      "kernel void mark(global uchar *marks) {\n"
      "  size_t i = 0;\n"
      "  for (int d = get_work_dim() - 1; d >= 0; d--) {\n"
      "    size_t own = get_group_id(d) * get_local_size(d) + get_local_id(d);\n"
      "    if (get_global_offset(d) != 1UL << 33 || get_global_id(d) != own + (1UL << 33)) "
      "return;\n"
      "    if (own >= get_global_size(d)) return;\n"
      "    i = i * get_global_size(d) + own;\n"
      "  }\n"
      "  marks[i] += i == get_global_linear_id();\n"
      "}\n"
      "kernel void check(global uchar *marks, ulong count, global uint *wrong) {\n"
      "  for (size_t i = get_global_id(0); i < count + 256; i += get_global_size(0))\n"
      "    if (marks[i] != (i < count)) *wrong = 1;\n"
      "}\n";
  anydev_program *program = build(gpu, ANYDEV_FORMAT_OPENCL_C, source, 0, "-cl-std=CL3.0");
  const anydev_range *range = &long_ranges[_i];
  uint64_t count = range->global[0] * range->global[1] * range->global[2];
  void *marks = allocate(gpu, ANYDEV_MEMORY_DEVICE, count + 256);
  uint32_t *wrong = memset(allocate(gpu, ANYDEV_MEMORY_HOST, 4), 0, 4);
  ASSERT_OK(anydev_fill(queue, marks, "", 1, count + 256));
  ASSERT_OK(anydev_launch_offset(queue, kernel_of(program, "mark"), range,
                                 (size_t[]){1UL << 33, 1UL << 33, 1UL << 33},
                                 ARGS(ANYDEV_PTR(marks))));
  ASSERT_OK(anydev_launch(queue, kernel_of(program, "check"), RANGE(1 << 20, 256),
                          ARGS(ANYDEV_PTR(marks), ANYDEV_VALUE(count), ANYDEV_PTR(wrong))));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_uint_eq(*wrong, 0);
}

// ---- Queues

// The driver's largest pitch is 2^31 - 1.
LOOP_TEST(rows_of_any_pitch_are_copied_at_once_or_from_a_graph, 4) {
  size_t pitch = ((size_t)1 << 31) - 4 * (size_t)(_i % 2);
  bool is_recorded = _i >= 2;
  anydev_queue *own = create_queue(gpu);
  char *far_apart = allocate(gpu, ANYDEV_MEMORY_DEVICE, 2 * pitch + 4);
  uint32_t *words = memcpy(allocate(gpu, ANYDEV_MEMORY_HOST, 24), (uint32_t[6]){1, 2, 3}, 24);
  anydev_graph *graph = NULL;
  if (is_recorded) ASSERT_OK(anydev_graph_begin(own));
  ASSERT_OK(anydev_copy_2d(own, far_apart, pitch, words, 4, 4, 3));
  ASSERT_OK(anydev_copy_2d(own, words + 3, 4, far_apart, pitch, 4, 3));
  if (is_recorded) ASSERT_OK(anydev_graph_end(own, &graph));
  if (is_recorded) ASSERT_OK(anydev_graph_launch(own, graph));
  expect_sequence(own, words + 3, 3, 1);
  expect_sequence(own, far_apart + 2 * pitch, 1, 3);
  ASSERT_OK(anydev_graph_destroy(graph));
}

// If a call waited for the kernel, that would give up before the gate opens, and say so.
// Each launch reads what another group wrote late in the launch before, or in the one before that.
TEST(kernels_that_start_early_still_see_all_earlier_work) {
  enum { COUNT = 1 << 14, ROUNDS = 100, REPLAYS = 20 };
  static const char source[] =
      "kernel void reverse(global uint *to, global const uint *from, uint one) {\n"
      "  size_t i = get_global_id(0), other = get_global_size(0) - 1 - i;\n"
      "  prefetch(from + other, 1);\n"
      "  uint word = from[other];\n"
      "  for (uint n = 0; n < i / 8; n++) word = word * one ^ (one - 1);\n"
      "  to[i] = word + 1; }\n"
      "kernel void idle() {}";
  anydev_program *program = build(gpu, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL);
  anydev_queue *own = create_queue(gpu);
  void *words[] = {allocate(gpu, ANYDEV_MEMORY_DEVICE, sizeof(uint32_t[COUNT])),
                   allocate(gpu, ANYDEV_MEMORY_DEVICE, sizeof(uint32_t[COUNT]))};
  ASSERT_OK(anydev_launch(own, cuda_kernel("iota"), RANGE(COUNT, 256),
                          ARGS(ANYDEV_PTR(words[0]), UINT(0))));
  ASSERT_OK(anydev_graph_begin(own));
  for (int i = 0; i < ROUNDS; i++) {
    ASSERT_OK(anydev_launch(own, kernel_of(program, "reverse"), RANGE(COUNT, 128),
                            ARGS(ANYDEV_PTR(words[1 - i % 2]), ANYDEV_PTR(words[i % 2]), UINT(1))));
    if (i % 3 == 0) ASSERT_OK(anydev_launch(own, kernel_of(program, "idle"), RANGE(1, 1), NULL, 0));
  }
  anydev_graph *graph;
  ASSERT_OK(anydev_graph_end(own, &graph));
  for (int i = 0; i < REPLAYS; i++) {
    ASSERT_OK(anydev_graph_launch(own, graph));
  }
  expect_sequence(own, words[0], COUNT, ROUNDS * REPLAYS);
  ASSERT_OK(anydev_graph_destroy(graph));
}

TEST(copies_and_fills_do_not_wait_for_the_queue) {
  enum { COUNT = 4096, SIZE = 4 * COUNT };
  uint32_t pattern[32];
  for (uint32_t i = 0; i < COUNT_OF(pattern); i++) {
    pattern[i] = i;
  }
  _Atomic uint32_t *gate = allocate(gpu, ANYDEV_MEMORY_HOST, 8);
  uint32_t *on_card = allocate(gpu, ANYDEV_MEMORY_DEVICE, SIZE);
  uint32_t *first = allocate(gpu, ANYDEV_MEMORY_HOST, SIZE);
  uint32_t *second = allocate(gpu, ANYDEV_MEMORY_SHARED, SIZE);
  gate[0] = 0;
  ASSERT_OK(anydev_launch(queue, cuda_kernel("await"), RANGE(1, 0), ARGS(ANYDEV_PTR(gate))));
  ASSERT_OK(anydev_fill(queue, on_card, pattern, sizeof pattern, SIZE));
  ASSERT_OK(anydev_copy(queue, first, on_card, SIZE));
  ASSERT_OK(anydev_copy(queue, second, first, SIZE));
  ASSERT_OK(anydev_fill(queue, first, pattern, sizeof pattern, SIZE));
  ASSERT_OK(anydev_fill(queue, first, pattern, 1, SIZE));
  gate[0] = 1;
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_msg(gate[1] == 1, "a call waited for the kernel");
  for (uint32_t i = 0; i < COUNT; i++) {
    if (second[i] != i % 32 || first[i] != 0) ck_abort_msg("word %u is wrong", i);
  }
}

TEST(a_faulting_kernel_loses_the_device) {
  anydev_program *program = build_as(SOURCE);
  void *memory = allocate(gpu, ANYDEV_MEMORY_DEVICE, 4);
  ASSERT_OK(anydev_launch(queue, kernel_of(program, "iota"), RANGE(1, 0),
                          ARGS(ANYDEV_PTR(NULL), UINT(0))));
  ASSERT_ERROR(anydev_queue_sync(queue), DEVICE_LOST, "CUDA_ERROR_ILLEGAL_ADDRESS");
  ASSERT_ERROR(anydev_fill(queue, memory, "", 1, 4), DEVICE_LOST, "cuda:0");
  ASSERT_OK(anydev_free(memory));
  ASSERT_OK(anydev_program_destroy(program));
  ck_assert(current_context() == NULL);
}

// ---- Native handles

enum { ORDER = 96, ELEMENTS = ORDER * ORDER };

struct product {
  float *a, *b, *c;
  void *handle;
  int (*create)(void **);
  int (*set_stream)(void *, void *);
  int (*sgemm)(void *, int, int, int, int, int, const float *, const float *, int, const float *,
               int, const float *, float *, int);
};

static int multiply(void *stream, void *user_data) {
  struct product *p = user_data;
  const float one = 1;
  const float zero = 0;
  return p->create(&p->handle) || p->set_stream(p->handle, stream) ||
         p->sgemm(p->handle, 0, 0, ORDER, ORDER, ORDER, &one, p->a, ORDER, p->b, ORDER, &zero, p->c,
                  ORDER);
}

TEST(cublas_multiplies_on_our_memory_and_queue) {
  static float a[ELEMENTS];
  static float b[ELEMENTS];
  static float c[ELEMENTS];
  for (int i = 0; i < ELEMENTS; i++) {
    a[i] = (float)(i % 7 - 3);
    b[i] = (float)(i % 11 - 4);
  }
  struct product product = {.a = allocate(gpu, ANYDEV_MEMORY_DEVICE, sizeof a),
                            .b = allocate(gpu, ANYDEV_MEMORY_DEVICE, sizeof b),
                            .c = allocate(gpu, ANYDEV_MEMORY_DEVICE, sizeof c)};
  void *cublas = open_toolkit_library("cublas");
  load_function(cublas, "cublasCreate_v2", &product.create);
  load_function(cublas, "cublasSetStream_v2", &product.set_stream);
  load_function(cublas, "cublasSgemm_v2", &product.sgemm);
  ASSERT_OK(anydev_copy(queue, product.a, a, sizeof a));
  ASSERT_OK(anydev_copy(queue, product.b, b, sizeof b));
  const void *used[] = {product.a, product.b, product.c};
  ASSERT_OK(anydev_queue_run_native(queue, multiply, &product, used, COUNT_OF(used)));
  ASSERT_OK(anydev_copy(queue, c, product.c, sizeof c));
  for (int i = 0; i < ELEMENTS; i++) {
    float sum = 0; // small integers, so exact
    for (int k = 0; k < ORDER; k++) {
      sum += a[k * ORDER + i % ORDER] * b[i / ORDER * ORDER + k];
    }
    if (c[i] != sum) ck_abort_msg("element %d is %g, not %g", i, c[i], sum);
  }
  ck_assert(current_context() == NULL);
}

static anydev_status import(anydev_memory_kind kind, void *address, size_t size, void **pointer) {
  anydev_foreign_memory memory = {sizeof memory, kind, address, NULL, size, NULL, NULL};
  return anydev_memory_import(gpu, &memory, pointer);
}

LOOP_TEST(foreign_memory_and_streams_are_imported, 2) {
  enum { COUNT = 1 << 20, SIZE = 4 * COUNT };
  cu_context context;
  cu_address address;
  void *pinned;
  cu_stream stream = NULL;
  ASSERT_CUDA(raw.cuDevicePrimaryCtxRetain(&context, 0));
  ck_assert(native_of(gpu).context == context);
  ASSERT_CUDA(raw.cuCtxPushCurrent_v2(context));
  ASSERT_CUDA(raw.cuMemAlloc_v2(&address, SIZE));
  ASSERT_CUDA(raw.cuMemHostAlloc(&pinned, SIZE, 0));
  if (_i) ASSERT_CUDA(raw.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));

  void *words;
  void *result;
  anydev_queue *imported;
  ASSERT_ERROR(import(ANYDEV_MEMORY_HOST, &words, 8, &words), INVALID_ARGUMENT, "not memory");
  ASSERT_ERROR(import(ANYDEV_MEMORY_HOST, pointer_to(address), 8, &words), INVALID_ARGUMENT,
               "is device memory");
  ASSERT_ERROR(import(ANYDEV_MEMORY_DEVICE, pointer_to(address + 4), SIZE, &words),
               INVALID_ARGUMENT, "has only");
  ASSERT_OK(import(ANYDEV_MEMORY_DEVICE, pointer_to(address), SIZE, &words));
  ASSERT_OK(import(ANYDEV_MEMORY_HOST, pinned, SIZE, &result));
  ASSERT_OK(anydev_queue_import(gpu, stream, 0, &imported));
  ASSERT_CUDA(raw.cuMemsetD32Async(address, 9, COUNT, stream));
  ASSERT_OK(anydev_launch(imported, cuda_kernel("iota"), RANGE(COUNT - 1, 0),
                          ARGS(ANYDEV_PTR((char *)words + 4), UINT(10))));
  ASSERT_OK(anydev_copy(imported, result, words, SIZE));
  ASSERT_OK(anydev_queue_destroy(imported));
  expect_sequence(queue, result, COUNT, 9);
  ASSERT_CUDA(raw.cuStreamSynchronize(stream));
  ck_assert(current_context() == context);
}

// ---- The application's own capture

static struct {
  cu_stream stream;
  cu_result (*begin)(cu_stream, unsigned);
  cu_result (*end)(cu_stream, cu_graph *);
} capture;

// In the mode that forbids the most, to every thread.
static void begin_capture(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  load_function(library, "cuStreamBeginCapture_v2", &capture.begin);
  load_function(library, "cuStreamEndCapture", &capture.end);
  ASSERT_CUDA(capture.begin(capture.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

static void create_stream_to_capture(void) {
  ASSERT_CUDA(raw.cuCtxPushCurrent_v2(native_of(gpu).context));
  ASSERT_CUDA(raw.cuStreamCreate(&capture.stream, CU_STREAM_NON_BLOCKING));
}

// Leaves 256 words in the second half that count from `first`.
static void record_iota(anydev_queue *on, anydev_kernel *iota, uint32_t *words, uint32_t first) {
  ASSERT_OK(anydev_graph_begin(on));
  ASSERT_OK(anydev_fill(on, words, &first, 4, 2048));
  ASSERT_OK(anydev_launch(on, iota, RANGE(256, 0), ARGS(ANYDEV_PTR(words), UINT(first))));
  ASSERT_OK(anydev_copy(on, words + 256, words, 1024));
}

TEST(graphs_live_and_die_beside_a_capture) {
  anydev_kernel *iota = cuda_kernel("iota");
  anydev_graph *graph;
  create_stream_to_capture();
  begin_capture();
  anydev_queue *own = create_queue(gpu);
  uint32_t *words = allocate(gpu, ANYDEV_MEMORY_DEVICE, 2048);
  record_iota(own, iota, words, 1);
  ASSERT_OK(anydev_graph_end(own, &graph));
  ASSERT_OK(anydev_graph_launch(own, graph));
  record_iota(own, iota, words, 2);
  ASSERT_OK(anydev_graph_update(own, graph));
  ASSERT_OK(anydev_graph_launch(own, graph));
  ASSERT_OK(anydev_graph_destroy(graph));
  expect_sequence(own, words + 256, 256, 2);
  ASSERT_OK(anydev_free(words));
  ASSERT_OK(anydev_device_sync(gpu));
  ASSERT_OK(anydev_pool_trim(gpu));
  ASSERT_CUDA(capture.end(capture.stream, &(cu_graph){NULL}));
}

TEST(a_replay_on_a_captured_stream_becomes_part_of_the_applications_graph) {
  uint32_t *words = allocate(gpu, ANYDEV_MEMORY_DEVICE, 2048);
  anydev_queue *imported;
  anydev_graph *graph;
  cu_graph captured;
  cu_executable executable;
  create_stream_to_capture();
  ASSERT_OK(anydev_queue_import(gpu, capture.stream, 0, &imported));
  record_iota(imported, cuda_kernel("iota"), words, 9);
  ASSERT_OK(anydev_graph_end(imported, &graph));
  begin_capture();
  ASSERT_OK(anydev_graph_launch(imported, graph));
  ASSERT_CUDA(capture.end(capture.stream, &captured));
  ASSERT_OK(anydev_fill(imported, words, "", 1, 2048));
  ASSERT_CUDA(raw.cuGraphInstantiateWithFlags(&executable, captured, 0));
  ASSERT_CUDA(raw.cuGraphLaunch(executable, capture.stream));
  expect_sequence(imported, words + 256, 256, 9);
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, start, NULL);
}
