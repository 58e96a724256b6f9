// Whole kernels on the CPU plugin and on an OpenCL driver, whose results must agree. Those from
// tests/corpus are also checked there against plain C.
//
//   kernels SOURCE_FOLDER PEER_NAME [KERNEL...]
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"
#include "cli/bench/inputs.h"
#include "peer.h"

enum { MAX_PARAMS = 8, MAX_SOURCE_BYTES = 16 << 10, K = 1 << 10, M = 1 << 20 };

// ---- What arrays hold

enum { SPARSE_ROWS = 256 * K, MEAN_ROW_LENGTH = 16, NONZEROS = SPARSE_ROWS * MEAN_ROW_LENGTH };

union word {
  uint32_t bits;
  float real;
};

static union word zeros(size_t index) {
  (void)index;
  return (union word){0};
}

static union word bits(size_t index) {
  return (union word){scramble(scramble(index))};
}

// From 1 to 2.
static union word reals(size_t index) {
  return (union word){.real = 1 + (float)(bits(index).bits >> 9) * 0x1p-23F};
}

// Arithmetic on these is exact, for kernels that choose by comparing.
static union word wholes(size_t index) {
  return (union word){.real = input_at(0, index)};
}

// Two to a word, with the values of `wholes`.
static union word halves(size_t index) {
  union word pair = {0};
  for (size_t i = 0; i < 2; i++) {
    uint32_t single = wholes(2 * index + i).bits;
    if (single) pair.bits |= ((single >> 13) - ((127 - 15) << 10)) << 16 * i;
  }
  return pair;
}

static union word columns(size_t index) {
  return (union word){bits(index).bits % SPARSE_ROWS};
}

static union word row_starts(size_t row) {
  uint32_t early = row ? bits(row).bits % MEAN_ROW_LENGTH : 0;
  return (union word){(uint32_t)row * MEAN_ROW_LENGTH - early};
}

// ---- The kernels

struct param {
  enum { END, INPUT, EXACT_RESULT, REAL_RESULT, VALUE, LOCAL } role;
  size_t size;
  union word (*content)(size_t index);
  union word value[2];
};

struct kernel {
  const char *name; // of the kernel and of its file
  const char *folder;
  anydev_range range;
  struct param params[MAX_PARAMS];
  const char *options;
};

// clang-format off
#define IN(content, words) {INPUT, sizeof(union word) * (words), content}
#define EXACT(content, words) {EXACT_RESULT, sizeof(union word) * (words), content}
#define REAL(content, words) {REAL_RESULT, sizeof(union word) * (words), content}
#define SCRATCH(words) {LOCAL, sizeof(union word) * (words)}
#define INT(number) {VALUE, 4, .value = {{number}}}
#define LONG(low, high) {VALUE, 8, .value = {{low}, {high}}}
#define FLOAT(number) {VALUE, 4, .value = {{.real = (number)}}}
#define FLOATS(a, b) {VALUE, 8, .value = {{.real = (a)}, {.real = (b)}}}
#define SPARSE_PRODUCT \
  {IN(reals, NONZEROS), IN(columns, NONZEROS), IN(row_starts, SPARSE_ROWS + 1), \
   IN(reals, SPARSE_ROWS), REAL(zeros, SPARSE_ROWS)}
#define OWN "benchmarks/kernels"
#define CORPUS "tests/corpus/kernels"

static const struct kernel kernels[] = {
    // One value to each work-item, and no barrier
    {"saxpy", OWN, {1, {16 * M}}, {FLOAT(0.5F), IN(reals, 16 * M), REAL(reals, 16 * M), INT(16 * M)}},
    {"jacobi", OWN, {2, {2 * K, 2 * K}}, {IN(reals, 4 * M), REAL(zeros, 4 * M), INT(2 * K), INT(2 * K)}},
    {"convolution", CORPUS, {2, {K, K}}, {IN(reals, M), REAL(zeros, M), IN(reals, K), INT(K), INT(K)}},
    {"matmul", OWN, {2, {500, 500}}, {IN(reals, M / 4), IN(reals, M / 4), REAL(zeros, M / 4), INT(500)}},
    {"csr", OWN, {1, {SPARSE_ROWS}}, SPARSE_PRODUCT},
    {"escape_time", OWN, {2, {768, 768}}, {EXACT(zeros, 768 * 768), FLOAT(3.0F / 768), INT(256)}},
    {"options", OWN, {1, {M}},
     {IN(reals, M), IN(reals, M), IN(reals, M), FLOAT(0.03F), FLOAT(0.3F), REAL(zeros, M), REAL(zeros, M)}},
    {"hash", CORPUS, {1, {4 * M}}, {IN(bits, 8 * M), EXACT(zeros, 8 * M), LONG(0x76543211, 0xfedcba98)}},

    // Local memory and barriers
    {"stencil", CORPUS, {2, {2 * K, 2 * K}, {8, 8}},
     {IN(reals, 4 * M), REAL(zeros, 4 * M), FLOAT(0.5F), FLOAT(0.125F)}},
    {"transpose", CORPUS, {2, {2000, 2000}, {8, 8}},
     {EXACT(zeros, 4 * M), IN(reals, 4 * M), INT(2000), INT(2000), SCRATCH(8 * 9)}},
    {"reduce", CORPUS, {1, {2 * M}, {256}}, {IN(reals, 8 * M), REAL(zeros, 8 * K), SCRATCH(256), INT(8 * M)}},
    {"scan", CORPUS, {1, {4 * M}, {64}}, {EXACT(bits, 4 * M), EXACT(zeros, 64 * K)}},
    {"histogram", CORPUS, {1, {M}, {256}}, {IN(bits, M), EXACT(zeros, 256)}},
    {"bitonic_sort", CORPUS, {1, {M / 2}, {128}}, {EXACT(bits, 2 * M), SCRATCH(512)}},
    {"spmv", CORPUS, {1, {4 * SPARSE_ROWS}, {64}}, SPARSE_PRODUCT},
    {"gemm", CORPUS, {2, {512, 128}, {16, 4}},
     {INT(512), INT(512), FLOAT(1.5F), FLOAT(0.5F), IN(reals, M / 4), IN(reals, M / 4), REAL(reals, M / 4)},
     "-DTILE=16 -DWORK=4"},
    {"softmax", CORPUS, {1, {2 * K * 64}, {64}}, {REAL(wholes, 2 * M), INT(K), SCRATCH(64)}},
    {"fft", CORPUS, {1, {M / 4}, {32}}, {REAL(reals, M)}},
    {"nbody", CORPUS, {1, {2 * K}, {64}}, {IN(reals, 8 * K), REAL(zeros, 6 * K), SCRATCH(256), FLOAT(4)}},

    // Written with vector types
    {"axpy", CORPUS, {1, {4 * M}}, {FLOAT(0.5F), IN(reals, 16 * M), REAL(reals, 16 * M)}},
    {"black_scholes", CORPUS, {1, {M / 4}},
     {IN(reals, M), IN(reals, M), IN(reals, M), FLOATS(0.03F, 0.3F), REAL(zeros, M)}},
    {"kmeans", CORPUS, {1, {M / 4}},
     {IN(wholes, M), IN(wholes, 4 * 32), INT(32), EXACT(zeros, M / 4), EXACT(zeros, 32)}},
    {"chacha", CORPUS, {1, {M / 4}}, {IN(bits, 16), EXACT(zeros, 4 * M)}},
    {"sobel", CORPUS, {2, {K / 2, 4 * K}}, {IN(bits, 5 * M), EXACT(zeros, 4 * M), INT(4 * K + 2)}},
};

// These two race each other, on the CPU plugin.
static const struct kernel from_half =
    {"add_rows", OWN, {1, {8 * M}}, {IN(halves, 16 * M), EXACT(zeros, 8 * M)}, "-DHALF"};
static const struct kernel from_float =
    {"add_rows", OWN, {1, {8 * M}}, {IN(wholes, 32 * M), EXACT(zeros, 8 * M)}};
// clang-format on

// ---- One kernel on one device

struct side {
  const char *name;
  const char *selector;
  const struct kernel *kernel;

  anydev_queue *queue;
  anydev_program *program;
  anydev_kernel *built;
  anydev_arg args[MAX_PARAMS];
  size_t arg_count;
  void *arrays[MAX_PARAMS];
  union word *initial[MAX_PARAMS];
};

static const char *source_folder;

static bool is_result(const struct param *param) {
  return param->role == EXACT_RESULT || param->role == REAL_RESULT;
}

static void build(struct side *side, anydev_device *device) {
  const struct kernel *kernel = side->kernel;
  char text[2 * PATH_MAX];
  snprintf(text, sizeof text, "%s/%s/%s.cl", source_folder, kernel->folder, kernel->name);
  FILE *file = fopen(text, "r");
  require_that(file != NULL, text);
  char source[MAX_SOURCE_BYTES];
  size_t size = fread(source, 1, sizeof source, file);
  REQUIRE(feof(file));
  fclose(file);
  snprintf(text, sizeof text, "-I %s/%s %s", source_folder, kernel->folder,
           kernel->options ? kernel->options : "");
  MUST(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, size, text, &side->program));
  MUST(anydev_kernel_get(side->program, kernel->name, &side->built));
}

static anydev_arg make_arg(struct side *side, anydev_device *device, size_t i) {
  const struct param *param = &side->kernel->params[i];
  if (param->role == LOCAL) return ANYDEV_LOCAL(param->size);
  if (param->role == VALUE) return anydev_arg_make(ANYDEV_ARG_VALUE, param->size, param->value);
  union word *initial = side->initial[i] = malloc(param->size);
  if (!initial) abort();
  size_t first = param->content == reals ? i * M : 0; // so that two such arrays differ
  for (size_t word = 0; word < param->size / sizeof(union word); word++) {
    initial[word] = param->content(first + word);
  }
  MUST(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, param->size, &side->arrays[i]));
  MUST(anydev_copy(side->queue, side->arrays[i], side->initial[i], param->size));
  return ANYDEV_PTR(side->arrays[i]);
}

static void open_side(struct side *side) {
  anydev_device *device;
  MUST(anydev_device_find(side->selector, &device));
  side->queue = anydev_default_queue(device);
  build(side, device);
  for (size_t i = 0; side->kernel->params[i].role != END; i++) {
    side->args[side->arg_count++] = make_arg(side, device, i);
  }
}

static void close_side(struct side *side) {
  for (size_t i = 0; i < side->arg_count; i++) {
    MUST(anydev_free(side->arrays[i]));
    free(side->initial[i]);
  }
  MUST(anydev_program_destroy(side->program));
}

static void run(void *context, size_t repeats) {
  struct side *side = context;
  while (repeats--) {
    MUST(
        anydev_launch(side->queue, side->built, &side->kernel->range, side->args, side->arg_count));
  }
  MUST(anydev_queue_sync(side->queue));
}

// Some kernels work in place, and a sort would otherwise be timed on sorted data.
static void start_afresh(void *context) {
  struct side *side = context;
  for (size_t i = 0; i < side->arg_count; i++) {
    const struct param *param = &side->kernel->params[i];
    if (!is_result(param) || param->content == zeros) continue;
    MUST(anydev_copy(side->queue, side->arrays[i], side->initial[i], param->size));
  }
  let_workers_park(NULL);
}

// ---- Two sides

static union word *read_result(const struct side *side, size_t i) {
  size_t size = side->kernel->params[i].size;
  union word *result = malloc(size);
  REQUIRE(result);
  MUST(anydev_copy(side->queue, result, side->arrays[i], size));
  require_that(memcmp(result, side->initial[i], size) != 0, "the kernel writes its result");
  return result;
}

static bool is_near(float a, float b) {
  return fabsf(a - b) <= 1e-4F * (1 + fabsf(b));
}

static void compare_result(const struct side sides[2], size_t i) {
  const struct param *param = &sides[0].kernel->params[i];
  union word *ours = read_result(&sides[0], i);
  union word *theirs = read_result(&sides[1], i);
  for (size_t word = 0; word < param->size / sizeof *ours; word++) {
    union word a = ours[word];
    union word b = theirs[word];
    if (param->role == REAL_RESULT ? is_near(a.real, b.real) : a.bits == b.bits) continue;
    fprintf(stderr, "%s: word %zu of argument %zu is %#x (%g) from %s, and %#x (%g) from %s\n",
            sides[0].kernel->name, word, i, a.bits, (double)a.real, sides[0].name, b.bits,
            (double)b.real, sides[1].name);
    exit(EXIT_FAILURE);
  }
  free(ours);
  free(theirs);
}

static void check_and_race(const char *work, struct side sides[2]) {
  struct race race = {.work = work, .device = sides[0].selector};
  for (size_t i = 0; i < 2; i++) {
    open_side(&sides[i]);
    run(&sides[i], 1);
    race.contenders[i] = (struct contender){sides[i].name, run, &sides[i], .prepare = start_afresh};
  }
  for (size_t i = 0; i < sides[0].arg_count; i++) {
    if (is_result(&sides[0].kernel->params[i])) compare_result(sides, i);
  }
  race_and_print(&race);
  close_side(&sides[0]);
  close_side(&sides[1]);
}

static void race_kernel(const struct kernel *kernel, const char *peer) {
  char work[64];
  snprintf(work, sizeof work, "kernel-%s", kernel->name);
  check_and_race(work, (struct side[]){{"anydev", "cpu:0", kernel}, {peer, "opencl:0", kernel}});
}

static void race_half_against_float(void) {
  check_and_race("load-half", (struct side[]){{"anydev", "cpu:0", &from_half},
                                              {"anydev, from float", "cpu:0", &from_float}});
}

static void race_by_name(const char *name, const char *peer) {
  if (strcmp(name, from_half.name) == 0) {
    race_half_against_float();
    return;
  }
  for (size_t i = 0; i < COUNT_OF(kernels); i++) {
    if (strcmp(name, kernels[i].name) != 0) continue;
    race_kernel(&kernels[i], peer);
    return;
  }
  fprintf(stderr, "no kernel is named \"%s\". There are:", name);
  for (size_t i = 0; i < COUNT_OF(kernels); i++) {
    fprintf(stderr, " %s", kernels[i].name);
  }
  fprintf(stderr, " %s\n", from_half.name);
  exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
  require_that(argc >= 3, "usage: kernels SOURCE_FOLDER PEER_NAME [KERNEL...]");
  source_folder = argv[1];
  for (int i = 3; i < argc; i++) {
    race_by_name(argv[i], argv[2]);
  }
  if (argc > 3) return EXIT_SUCCESS;
  for (size_t i = 0; i < COUNT_OF(kernels); i++) {
    race_kernel(&kernels[i], argv[2]);
  }
  race_half_against_float();
  return EXIT_SUCCESS;
}
