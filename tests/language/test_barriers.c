// Runs each kernel of barriers.cl on the CPU, built with BARRIERS_COMPILER. It must go the way that
// its name says, and give what a reference does: the real OpenCL driver if BARRIERS_REFERENCE names
// one, and otherwise the same kernel as fibers.
#include "support/harness.h"

enum { MAX_ITEMS = 256 };

static const anydev_range ranges[] = {
    {1, {192}, {64}}, {1, {3}, {1}}, {2, {15, 6}, {5, 3}}, {3, {12, 6, 2}, {4, 3, 2}}};

static const char *log_text = "";

static void keep_message(anydev_log_level level, const char *message, void *user_data) {
  (void)level;
  (void)user_data;
  log_text = format("%s%s\n", log_text, message);
}

static anydev_program *build(anydev_device *device, const char *source, const char *options) {
  anydev_program *program;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, options, &program));
  return program;
}

static void run(anydev_device *device, anydev_program *program, const char *name,
                const anydev_range *range, uint32_t results[MAX_ITEMS]) {
  anydev_queue *queue = anydev_default_queue(device);
  size_t size = MAX_ITEMS * sizeof *results;
  void *out = allocate(device, ANYDEV_MEMORY_DEVICE, size);
  uint32_t three = 3;
  anydev_kernel *kernel;
  ASSERT_OK(anydev_kernel_get(program, name, &kernel));
  ASSERT_OK(anydev_fill(queue, out, "", 1, size));
  anydev_arg args[] = {ANYDEV_PTR(out), ANYDEV_LOCAL(size), ANYDEV_VALUE(three)};
  ASSERT_OK(anydev_launch(queue, kernel, range, args, COUNT_OF(args)));
  ASSERT_OK(anydev_copy(queue, results, out, size));
  ASSERT_OK(anydev_queue_sync(queue));
}

static const char *next_kernel(const char **source) {
  static const char mark[] = "\nKERNEL(";
  *source = strstr(*source, mark);
  if (!*source) return NULL;
  *source += strlen(mark);
  return format("%.*s", (int)strcspn(*source, ")"), *source);
}

static void check_ways(const char *source) {
  ck_assert_msg(!strstr(log_text, "did not compile"), "a split kernel did not compile");
  for (const char *name; (name = next_kernel(&source));) {
    bool has_fibers = strstr(name, "fibers_") == name;
    ASSERT_CONTAINS(log_text,
                    format("\"%s\" %s", name, has_fibers ? "runs as fibers" : "is split"));
  }
}

TEST(kernels_go_the_expected_way_and_agree_with_the_reference) {
  const char *driver = getenv("BARRIERS_REFERENCE");
  use_config(format("[plugin cpu]\ncompiler = %s\n[plugin opencl]\nenabled = %s\n",
                    getenv("BARRIERS_COMPILER"), driver ? "yes" : "no"));
  ASSERT_OK(anydev_log_add(ANYDEV_LOG_DEBUG, keep_message, NULL));
  const char *source = read_file(BARRIERS_SOURCE, NULL);
  anydev_device *cpu = device_named("cpu:0");
  anydev_program *program = build(cpu, source, NULL);
  check_ways(source);

  // A barrier inside an expression is never split at.
  anydev_device *other = driver ? device_named(driver) : cpu;
  log_text = "";
  anydev_program *reference = build(other, source, driver ? "" : "-Dbarrier(x)=(barrier(x),0)");
  ck_assert(!strstr(log_text, "is split"));
  size_t compared = 0;
  for (const char *name; (name = next_kernel(&source));) {
    if (driver && strstr(name, "loose_") == name) continue;
    for (size_t i = 0; i < COUNT_OF(ranges); i++, compared++) {
      uint32_t actual[MAX_ITEMS];
      uint32_t expected[MAX_ITEMS];
      run(cpu, program, name, &ranges[i], actual);
      run(other, reference, name, &ranges[i], expected);
      ck_assert_msg(memcmp(actual, expected, sizeof actual) == 0, "%s differs in range %zu", name,
                    i);
    }
  }
  ck_assert_uint_gt(compared, 0);
  ASSERT_OK(anydev_program_destroy(program));
  ASSERT_OK(anydev_program_destroy(reference));
}
