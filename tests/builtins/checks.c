#include "checks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"

const char *chosen_target;
unsigned long round_count = 1;

// Each array in memory has a slot of this size for every input, whatever its type.
enum { SLOT = 8, INPUT_ARRAYS = 4 };

struct worst {
  number error, got, expected;
  struct inputs inputs;
};

struct batch {
  const struct type *type;
  int width;
  size_t count, check_count;
  const struct check *checks;
  struct inputs *inputs;
  char *arrays; // those of a, b, c and n, and one for each check
  struct worst *worst;
  bool flushes;
};

anydev_kernel *build_for_target(const struct fixture *fixture, const char *source,
                                const char *options) {
  if (!chosen_target) return build_kernel(fixture, source, options);
  anydev_compile_options how = {sizeof how, .options = options, .targets = chosen_target};
  anydev_bundle *bundle;
  EXPECT_OK(anydev_compile(source, 0, &how, &bundle));
  anydev_program *program =
      new_program(fixture->device, ANYDEV_FORMAT_BUNDLE, bundle->data, bundle->size, NULL);
  EXPECT_OK(anydev_bundle_destroy(bundle));
  anydev_kernel *kernel;
  EXPECT_OK(anydev_kernel_get(program, "test", &kernel));
  return kernel;
}

static anydev_kernel *build_batch(const struct fixture *fixture, const struct batch *batch,
                                  const char *options) {
  struct buffer source = {0};
  buffer_print(&source,
               "#define E %s\n#define BITS_OF JOIN(as_%s, N)\n#define N %.0d\n#define STRIDE %zu\n",
               batch->type->name, integer_type(batch->type->bits, false)->name,
               batch->width == 1 ? 0 : batch->width, batch->count * SLOT);
  buffer_print(
      &source, "%s",
      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
      "#define PASTE(a, b) a##b\n"
      "#define JOIN(a, b) PASTE(a, b)\n"
      "#define T JOIN(E, N)\n"
      "#define vload(i, p) (p)[i]\n"
      "#define vstore(value, i, p) (p)[i] = (value)\n"
      "#define ARRAY(Type, index) get_global_id(0), (global Type *)(all + index * STRIDE)\n"
      "#define CALL(name, ...) JOIN(name, N)(__VA_ARGS__)\n"
      "kernel void test(global char *all) {\n"
      "  T a = CALL(vload, ARRAY(E, 0)), b = CALL(vload, ARRAY(E, 1));\n"
      "  T c = CALL(vload, ARRAY(E, 2)), t;\n"
      "  JOIN(int, N) n = CALL(vload, ARRAY(int, 3)), k;\n");
  for (size_t i = 0; i < batch->check_count; i++) {
    buffer_print(&source, "  CALL(vstore, (%s), ARRAY(%s, %zu));\n", batch->checks[i].expression,
                 batch->checks[i].result->name, INPUT_ARRAYS + i);
  }
  buffer_print(&source, "}\n");
  EXPECT(!source.failed);
  anydev_kernel *kernel = build_for_target(fixture, source.data, options);
  buffer_free(&source);
  return kernel;
}

static char *element(const struct batch *batch, size_t array, const struct type *type, size_t i) {
  return batch->arrays + array * batch->count * SLOT + i * (size_t)type->bits / 8;
}

static void write_inputs(const struct batch *batch, uint64_t first) {
  for (size_t i = 0; i < batch->count; i++) {
    struct inputs inputs = batch->inputs[i] = inputs_at(batch->type, first + i);
    const number values[INPUT_ARRAYS] = {inputs.a, inputs.b, inputs.c, inputs.n};
    for (size_t array = 0; array < INPUT_ARRAYS; array++) {
      const struct type *type = array < 3 ? batch->type : &types[INT];
      uint64_t bits = bits_of(type, values[array]);
      memcpy(element(batch, array, type, i), &bits, (size_t)type->bits / 8);
    }
  }
}

// Such as cos(0) and atanpi(INFINITY), which must be exact.
static bool is_landmark(number a, number expected) {
  bool is_plain = fabsl(expected) <= 1 && 4 * expected == rintl(4 * expected);
  return is_plain && (a == 0 || fabsl(a) == 1 || isinf(a));
}

// In ulps, or infinite where only the very number will do.
static number error_of(const struct check *check, const struct question *question, number got,
                       number expected) {
  const struct type *type = check->result;
  if (expected == ANYTHING || (isnan(got) && isnan(expected))) return 0;
  if (!type->digits) return got == expected ? 0 : INFINITY;
  bool is_absolute = question->magnitude > 0;
  if (got == expected && (is_absolute || !signbit(got) == !signbit(expected))) return 0;
  if (isnan(got) || !isfinite(expected) || check->ulps == 0) return INFINITY;
  if (!is_absolute && (expected == 0 || is_landmark(question->inputs.a, expected))) {
    return INFINITY;
  }
  number overflow = highest(type) + ulp(type, highest(type));
  got = fminl(fmaxl(got, -overflow), overflow);
  expected = fminl(fmaxl(expected, -overflow), overflow);
  return fabsl(got - expected) / ulp(type, fmaxl(fabsl(expected), question->magnitude));
}

// Numbers below this may be flushed.
static number flush_limit(const struct type *type) {
  return type == &types[FLOAT] || type == &types[DOUBLE] ? smallest_normal(type) : 0;
}

// OpenCL lets a device take a denormal operand for either zero, and flush a result or a step to it.
static number error_with_flushing(const struct check *check, struct question question, number got) {
  const struct inputs given = question.inputs;
  number least = INFINITY;
  for (unsigned choice = 0; choice < 27 && least > check->ulps; choice++) {
    number *operands[] = {&question.inputs.a, &question.inputs.b, &question.inputs.c};
    question.inputs = given;
    for (unsigned i = 0, ways = choice; i < COUNT_OF(operands); i++, ways /= 3) {
      bool is_denormal = *operands[i] != 0 && fabsl(*operands[i]) < flush_limit(question.type);
      if (is_denormal && ways % 3) *operands[i] = ways % 3 == 1 ? 0.0L : -0.0L;
    }
    number expected = check->reference(&question);
    number tiny = 2 * flush_limit(check->result);
    if (fabsl(got - expected) < tiny) return 0;
    least = fminl(least, error_of(check, &question, got, expected));
  }
  return least;
}

// Of our backends, only Vulkan's leaves this to the driver. No kernel can find it out, since
// NVIDIA's flushes in some operations and shaders, and not in others.
static bool may_flush_denormals(const struct fixture *fixture) {
  return strcmp(fixture->info->backend, "vulkan") == 0;
}

static void find_worst(const struct batch *batch, size_t index) {
  const struct check *check = &batch->checks[index];
  struct worst *worst = &batch->worst[index];
  for (size_t i = 0; i < batch->count; i++) {
    struct question question = {batch->inputs[i], batch->type,    check->result,
                                batch->width,     check->variant, 0};
    uint64_t bits = 0;
    memcpy(&bits, element(batch, INPUT_ARRAYS + index, check->result, i),
           (size_t)check->result->bits / 8);
    number got = from_bits(check->result, bits), expected = check->reference(&question);
    number error = error_of(check, &question, got, expected);
    if (batch->flushes && error > check->ulps) error = error_with_flushing(check, question, got);
    if (error > worst->error) *worst = (struct worst){error, got, expected, question.inputs};
  }
}

static void report(const struct batch *batch) {
  int wrong = 0;
  for (size_t i = 0; i < batch->check_count; i++) {
    const struct check *check = &batch->checks[i];
    const struct worst *worst = &batch->worst[i];
    bool is_wrong = worst->error > check->ulps;
    if (!is_wrong && (round_count == 1 || worst->error == 0)) continue;
    printf("%s%s x%d, %s: %.3Lg ulp of %g", is_wrong ? "WRONG: " : "", batch->type->name,
           batch->width, check->expression, worst->error, check->ulps);
    if (is_wrong) {
      printf("; %.20Lg for %.20Lg, at a = %.20Lg, b = %.20Lg, c = %.20Lg, n = %.0Lf", worst->got,
             worst->expected, worst->inputs.a, worst->inputs.b, worst->inputs.c, worst->inputs.n);
    }
    printf("\n");
    wrong += is_wrong;
  }
  if (wrong) end_case(FAILED, "%d expressions of %s are wrong", wrong, batch->type->name);
}

void run_checks_with(const char *options, const struct fixture *fixture, const struct type *type,
                     int width, size_t count, const struct check *checks, size_t check_count) {
  size_t items = (count + (size_t)width - 1) / (size_t)width;
  count = items * (size_t)width;
  size_t size = (INPUT_ARRAYS + check_count) * count * SLOT;
  struct batch batch = {type,
                        width,
                        count,
                        check_count,
                        checks,
                        new_plain_memory(count * sizeof *batch.inputs),
                        new_plain_memory(size),
                        new_plain_memory(check_count * sizeof *batch.worst),
                        may_flush_denormals(fixture)};
  anydev_kernel *kernel = build_batch(fixture, &batch, options);
  void *arrays = new_memory(fixture->device, ANYDEV_MEMORY_DEVICE, size);
  for (unsigned long round = 0; round < round_count; round++) {
    write_inputs(&batch, round * count);
    EXPECT_OK(anydev_copy(fixture->queue, arrays, batch.arrays, INPUT_ARRAYS * count * SLOT));
    EXPECT_OK(LAUNCH(fixture->queue, kernel, items, ANYDEV_PTR(arrays)));
    EXPECT_OK(anydev_copy(fixture->queue, batch.arrays, arrays, size));
    EXPECT_OK(anydev_queue_sync(fixture->queue));
    for (size_t i = 0; i < check_count; i++) {
      find_worst(&batch, i);
    }
  }
  report(&batch);
}
