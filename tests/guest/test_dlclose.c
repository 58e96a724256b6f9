// A host that loads and unloads the library again and again. It cannot use the harness, which
// links against the library and so would keep it loaded.
#include <anydev/anydev.h>
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { WARM_UP_ROUNDS = 10, ROUNDS = 200 };

static void *library;
static const char *selector;
static pthread_barrier_t barrier;

#define REQUIRE(condition) require(condition, #condition)
#define CALL(name, ...) (__extension__(__typeof__(name) *) dlsym(library, #name))(__VA_ARGS__)

static void require(bool condition, const char *text) {
  if (condition) return;
  fprintf(stderr, "failed: %s\n", text);
  _exit(EXIT_FAILURE);
}

// Leaves the thread with an error message and cached blocks, which are released when it ends.
static void use_library(void) {
  anydev_device *device;
  anydev_queue *queue;
  anydev_program *program;
  anydev_kernel *kernel;
  void *memory;
  const char *source = "kernel void k(global int *x) { barrier(CLK_LOCAL_MEM_FENCE); *x = 42; }";
  REQUIRE(!CALL(anydev_device_find, selector, &device));
  REQUIRE(!CALL(anydev_queue_create, device, 0, &queue));
  REQUIRE(!CALL(anydev_alloc, device, ANYDEV_MEMORY_SHARED, sizeof(int), &memory));
  REQUIRE(!CALL(anydev_program_create, device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program));
  REQUIRE(CALL(anydev_kernel_get, program, "missing", &kernel) != ANYDEV_OK);
  REQUIRE(!CALL(anydev_kernel_get, program, "k", &kernel));
  *(int *)memory = 0;
  anydev_range range = anydev_range_1d(1);
  anydev_arg arg = ANYDEV_PTR(memory);
  REQUIRE(!CALL(anydev_launch, queue, kernel, &range, &arg, 1));
  REQUIRE(!CALL(anydev_queue_destroy, queue));
  REQUIRE(*(int *)memory == 42);
  REQUIRE(!CALL(anydev_program_destroy, program));
  REQUIRE(!CALL(anydev_free, memory));
  REQUIRE(!CALL(anydev_device_sync, device));
}

static void *outlive_the_library(void *unused) {
  use_library();
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  return unused;
}

static void run_round(void) {
  pthread_t thread;
  library = dlopen(CORE_LIBRARY, RTLD_NOW);
  REQUIRE(library != NULL);
  use_library();
  REQUIRE(pthread_create(&thread, NULL, outlive_the_library, NULL) == 0);
  pthread_barrier_wait(&barrier);
  REQUIRE(dlclose(library) == 0);
  pthread_barrier_wait(&barrier);
  pthread_join(thread, NULL);
}

static int count_entries(const char *path) {
  DIR *folder = opendir(path);
  REQUIRE(folder != NULL);
  int count = 0;
  while (readdir(folder)) {
    count++;
  }
  closedir(folder);
  return count;
}

static int count_mappings(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  REQUIRE(maps != NULL);
  int count = 0;
  for (int letter; (letter = getc(maps)) != EOF;) {
    count += letter == '\n';
  }
  fclose(maps);
  return count;
}

struct usage {
  int descriptors, threads, mappings;
};

static struct usage usage_after(int rounds) {
  while (rounds--) {
    run_round();
  }
  struct usage usage = {count_entries("/proc/self/fd"), count_entries("/proc/self/task"),
                        count_mappings()};
  printf("%d descriptors, %d threads, %d mappings\n", usage.descriptors, usage.threads,
         usage.mappings);
  fflush(stdout);
  return usage;
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2 && dlopen(CORE_LIBRARY, RTLD_NOW | RTLD_NOLOAD) == NULL);
  selector = argv[1];
  pthread_barrier_init(&barrier, NULL, 2);
  struct usage before = usage_after(WARM_UP_ROUNDS);
  struct usage after = usage_after(ROUNDS);
  REQUIRE(after.descriptors == before.descriptors);
  // A thread is still listed for a moment after it has been joined.
  REQUIRE(after.threads <= before.threads + 1);
  // Each of the library's threads maps a heap and stacks when it first gets work, which may be
  // late.
  // A sanitizer maps more for itself all along.
  REQUIRE(IS_SANITIZED || after.mappings <= before.mappings + ROUNDS / 8);
  return EXIT_SUCCESS;
}
