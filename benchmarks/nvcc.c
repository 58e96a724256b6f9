// OpenCL C on an NVIDIA GPU, against the same kernels through NVIDIA's compilers. anydev launches
// both, and their results must agree.
//
//   nvcc SOURCE_FOLDER CUBIN_FOLDER     with anydev's kernel cache off
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "cli/bench/inputs.h"
#include "peer.h"

enum { VALUES = 1 << 26, ORDER = 4096, MAX_FILE_BYTES = 1 << 20 };

// Each takes its results, two inputs and a number.
static const struct kernel {
  const char *name;
  anydev_range range;
  int number;
  size_t result_count;
} kernels[] = {
    {"sgemm", {2, {ORDER / 4, ORDER / 4}, {16, 16}}, ORDER, (size_t)ORDER *ORDER},
    {"reduction", {1, {1 << 21}, {256}}, VALUES, (1 << 21) / 256},
    {"maths", {1, {1 << 22}, {256}}, 32, 1 << 22},
};

static anydev_device *device;
static anydev_queue *queue;
static float *inputs[2];

struct file {
  char *data;
  size_t size;
};

static struct file read_file(const char *folder, const char *name, const char *suffix) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s.%s", folder, name, suffix);
  FILE *stream = fopen(path, "rb");
  struct file file = {calloc(1, MAX_FILE_BYTES)};
  REQUIRE(stream && file.data);
  file.size = fread(file.data, 1, MAX_FILE_BYTES, stream);
  REQUIRE(file.size < MAX_FILE_BYTES);
  fclose(stream);
  return file;
}

// ---- Running

struct side {
  const struct kernel *kernel;
  anydev_program *program;
  anydev_kernel *built;
  float *results;
};

static void launch(void *context, size_t repeats) {
  const struct side *side = context;
  anydev_arg args[] = {ANYDEV_PTR(side->results), ANYDEV_PTR(inputs[0]), ANYDEV_PTR(inputs[1]),
                       ANYDEV_VALUE(side->kernel->number)};
  while (repeats--) {
    MUST(anydev_launch(queue, side->built, &side->kernel->range, args, COUNT_OF(args)));
  }
  MUST(anydev_queue_sync(queue));
}

// Frees the file, and returns a copy of the results.
static float *run_once(struct side *side, anydev_format format, struct file file) {
  size_t size = side->kernel->result_count * sizeof(float);
  float *copy = malloc(size);
  REQUIRE(copy);
  MUST(anydev_program_create(device, format, file.data, file.size, NULL, &side->program));
  MUST(anydev_kernel_get(side->program, side->kernel->name, &side->built));
  MUST(anydev_fill(queue, side->results, &(float){NAN}, sizeof(float), size));
  launch(side, 1);
  MUST(anydev_copy(queue, copy, side->results, size));
  free(file.data);
  return copy;
}

static void race_kernel(const struct kernel *kernel, const char *sources, const char *cubins) {
  struct side ours = {kernel};
  MUST(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, kernel->result_count * sizeof(float),
                    (void **)&ours.results));
  struct side theirs = ours;
  float *seen = run_once(&ours, ANYDEV_FORMAT_OPENCL_C, read_file(sources, kernel->name, "cl"));
  float *expected =
      run_once(&theirs, ANYDEV_FORMAT_NATIVE, read_file(cubins, kernel->name, "cubin"));
  for (size_t i = 0; i < kernel->result_count; i++) {
    REQUIRE(fabsf(seen[i] - expected[i]) <= 1e-3F + 1e-5F * fabsf(expected[i]));
  }
  race_and_print(
      &(struct race){kernel->name, "cuda:0",
                     .contenders = {{"anydev", launch, &ours}, {"nvcc", launch, &theirs}}});
  MUST(anydev_program_destroy(ours.program) || anydev_program_destroy(theirs.program));
  MUST(anydev_free(ours.results));
  free(seen);
  free(expected);
}

// ---- Building

struct builder {
  anydev_format format;
  const char *header, *source;
  const char *name;
};

// NVIDIA's driver and NVRTC have a cache too, so each text gives its kernel a new name.
static const char *fresh_text(const struct builder *builder) {
  static char text[MAX_FILE_BYTES];
  static unsigned count;
  snprintf(text, sizeof text, "#define %s kernel_%u\n%s\n%s", builder->name, count++,
           builder->header, builder->source);
  return text;
}

static void create(anydev_format format, const void *data, size_t size) {
  anydev_program *program;
  MUST(anydev_program_create(device, format, data, size, NULL, &program));
  MUST(anydev_program_destroy(program));
}

static void build_cold(void *context, size_t repeats) {
  const struct builder *builder = context;
  while (repeats--) {
    create(builder->format, fresh_text(builder), 0);
  }
}

static void load_bundle(void *context, size_t repeats) {
  const anydev_bundle *bundle = context;
  while (repeats--) {
    create(ANYDEV_FORMAT_BUNDLE, bundle->data, bundle->size);
  }
}

static void race_builds(const char *name, const char *sources) {
  struct file header = read_file(sources, "opencl", "cuh");
  struct file source = read_file(sources, name, "cl");
  struct builder ours = {ANYDEV_FORMAT_OPENCL_C, "", source.data, name};
  struct builder theirs = {ANYDEV_FORMAT_CUDA_C, header.data, source.data, name};
  char work[64];
  snprintf(work, sizeof work, "cold build: %s", name);
  race_and_print(&(struct race){
      work, "cuda:0",
      .contenders = {{"anydev", build_cold, &ours}, {"NVRTC", build_cold, &theirs}}});

  anydev_bundle *bundle;
  anydev_compile_options options = {sizeof options, .targets = "ptx"};
  MUST(anydev_compile(source.data, source.size, &options, &bundle));
  snprintf(work, sizeof work, "bundle: %s", name);
  race_and_print(&(struct race){
      work, "cuda:0",
      .contenders = {{"anydev", load_bundle, bundle}, {"anydev, cold", build_cold, &ours}}});
  MUST(anydev_bundle_destroy(bundle));
  free(header.data);
  free(source.data);
}

int main(int argc, char **argv) {
  REQUIRE(argc == 3);
  MUST(anydev_device_find("cuda:0", &device));
  queue = anydev_default_queue(device);
  float *values = malloc(VALUES * sizeof *values);
  REQUIRE(values);
  for (unsigned i = 0; i < COUNT_OF(inputs); i++) {
    write_input(values, i, VALUES);
    MUST(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, VALUES * sizeof *values, (void **)&inputs[i]));
    MUST(anydev_copy(queue, inputs[i], values, VALUES * sizeof *values));
  }
  free(values);
  for (size_t i = 0; i < COUNT_OF(kernels); i++) {
    race_kernel(&kernels[i], argv[1], argv[2]);
    race_builds(kernels[i].name, argv[1]);
  }
  return 0;
}
