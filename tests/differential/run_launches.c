// Builds a generated file on one device, makes the launches that its comments ask for, and prints a
// hash of what each one wrote.
#include <anydev/anydev.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os/file.h"

// The generator has the first two as well.
enum { INPUT_WORDS = 2048, SCRATCH_BYTES = 8192, MARGIN_WORDS = 64, PATIENCE_SECONDS = 30 };

#define LAUNCH_MARK "// launch "

static const char usage[] =
    "usage: run_launches [-w] [-o OPTIONS | -b BUNDLE] SELECTOR FILE\n"
    "  -w  also print each word that was written, to compare with diff\n"
    "  -o  build with these options\n"
    "  -b  load this bundle of the file instead";

struct launch {
  char kernel[64];
  anydev_range range;
  size_t output_words;
  uint32_t small, edge;
};

static anydev_device *device;
static anydev_queue *queue;

static void require(bool holds, const char *problem) {
  if (holds) return;
  fprintf(stderr, "%s\n", problem);
  exit(EXIT_FAILURE);
}

static void must(anydev_status status) {
  require(status == ANYDEV_OK, anydev_last_error());
}

static struct buffer read_whole(const char *path) {
  struct buffer file = {0};
  int error = os_read_file(path, SIZE_MAX, &file);
  if (error) fprintf(stderr, "%s: ", path);
  require(!error, strerror(error));
  return file;
}

// Half of the words are random. The others lie around 0, or around the limits of an int.
static uint32_t initial_word(uint32_t index) {
  uint64_t bits = hash_bytes(&index, sizeof index);
  uint32_t word = (uint32_t)(bits >> 32);
  switch (bits % 8) {
    case 0:
      return word % 4 + INT32_MAX - 1;
    case 1:
      return word % 16 - 8;
    case 2:
      return word % 8;
    case 3:
      return word % 256;
    default:
      return word;
  }
}

static void *upload_words(uint32_t *staging, size_t count) {
  for (uint32_t i = 0; i < count; i++) {
    staging[i] = initial_word(i);
  }
  void *words;
  must(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, count * sizeof *staging, &words));
  must(anydev_copy(queue, words, staging, count * sizeof *staging));
  return words;
}

static struct launch parse_launch(const char *line) {
  struct launch launch = {0};
  size_t *global = launch.range.global;
  size_t *local = launch.range.local;
  // NOLINTNEXTLINE(cert-err34-c): the generator wrote these numbers
  int fields =
      sscanf(line,
             LAUNCH_MARK
             "%63s dims %u global %zu %zu %zu local %zu %zu %zu words %zu "
             "small %" SCNu32 " edge %" SCNu32,
             launch.kernel, &launch.range.dims, &global[0], &global[1], &global[2], &local[0],
             &local[1], &local[2], &launch.output_words, &launch.small, &launch.edge);
  require(fields == 11, "a launch line is incomplete");
  return launch;
}

static void run(anydev_program *program, const struct launch *launch, void *input,
                bool prints_words) {
  size_t count = launch->output_words + MARGIN_WORDS;
  uint32_t *words = malloc(count * sizeof *words);
  require(words != NULL, "out of memory");
  void *output = upload_words(words, count);
  anydev_arg args[] = {ANYDEV_PTR(output), ANYDEV_PTR(input), ANYDEV_LOCAL(SCRATCH_BYTES),
                       ANYDEV_VALUE(launch->small), ANYDEV_VALUE(launch->edge)};
  anydev_kernel *kernel;
  must(anydev_kernel_get(program, launch->kernel, &kernel));

  alarm(PATIENCE_SECONDS);
  must(anydev_launch(queue, kernel, &launch->range, args, COUNT_OF(args)));
  must(anydev_copy(queue, words, output, count * sizeof *words));
  must(anydev_free(output));

  for (uint32_t i = 0; prints_words && i < count; i++) {
    if (words[i] != initial_word(i)) printf("  out[%" PRIu32 "] = %#" PRIx32 "\n", i, words[i]);
  }
  printf("result %s %016" PRIx64 "\n", launch->kernel, hash_bytes(words, count * sizeof *words));
  fflush(stdout); // the next launch may crash
  free(words);
}

static anydev_program *load(const char *path, anydev_format format, const char *options) {
  struct buffer file = read_whole(path);
  anydev_program *program;
  must(anydev_program_create(device, format, file.data, file.size, options, &program));
  buffer_free(&file);
  puts("built");
  fflush(stdout);
  return program;
}

int main(int argc, char **argv) {
  const char *bundle = NULL;
  const char *options = NULL;
  bool prints_words = false;
  for (int flag; (flag = getopt(argc, argv, "b:o:w")) != -1;) {
    require(flag != '?', usage);
    if (flag == 'b') bundle = optarg;
    if (flag == 'o') options = optarg;
    if (flag == 'w') prints_words = true;
  }
  require(argc - optind == 2, usage);
  const char *path = argv[optind + 1];

  must(anydev_device_find(argv[optind], &device));
  queue = anydev_default_queue(device);
  uint32_t staging[INPUT_WORDS];
  void *input = upload_words(staging, INPUT_WORDS);
  anydev_program *program = bundle ? load(bundle, ANYDEV_FORMAT_BUNDLE, NULL)
                                   : load(path, ANYDEV_FORMAT_OPENCL_C, options);

  struct buffer source = read_whole(path);
  for (const char *at = buffer_text(&source); (at = strstr(at, LAUNCH_MARK)); at++) {
    struct launch launch = parse_launch(at);
    run(program, &launch, input, prints_words);
  }
  buffer_free(&source);
  must(anydev_program_destroy(program));
  return EXIT_SUCCESS;
}
