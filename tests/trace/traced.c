// The program that the tests trace: `traced SELECTOR STEP...` takes each step in turn on a device.
#include <anydev/anydev.h>
#include <anydev/image.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 1 << 20, NAP_MS = 20, THREADS = 3, ROUNDS = 200 };

static const char *selector;
static char **steps; // those that remain

static void check(anydev_status status) {
  if (status == ANYDEV_OK) return;
  fprintf(stderr, "%s: %s\n", anydev_status_name(status), anydev_last_error());
  _exit(EXIT_FAILURE);
}

static anydev_device *device(void) {
  anydev_device *found;
  check(anydev_device_find(selector, &found));
  return found;
}

static anydev_queue *default_queue(void) {
  return anydev_default_queue(device());
}

static void *allocate(size_t size) {
  void *memory;
  check(anydev_alloc(device(), ANYDEV_MEMORY_DEVICE, size, &memory));
  return memory;
}

// ---- Kernels

static int sleep_for(const anydev_host_share *share) {
  return usleep((useconds_t)(uintptr_t)share->user_data * 1000);
}

// A host function that sleeps, or where there are none a kernel that does nothing.
static void launch(anydev_queue *queue, const char *name, uintptr_t milliseconds) {
  anydev_host_kernel host = {sizeof host, name, sleep_for, NULL, 0, NULL};
  host.user_data = (void *)milliseconds; // NOLINT(performance-no-int-to-ptr)
  anydev_program *program;
  if (strncmp(selector, "opencl", strlen("opencl")) == 0) {
    const char *source = "kernel void nap(void) {} kernel void warm(void) {}";
    check(anydev_program_create(device(), ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program));
  } else {
    check(anydev_program_create(device(), ANYDEV_FORMAT_HOST, &host, sizeof host, NULL, &program));
  }
  anydev_kernel *kernel;
  anydev_range range = anydev_range_1d(1);
  check(anydev_kernel_get(program, name, &kernel));
  check(anydev_launch(queue, kernel, &range, NULL, 0));
  check(anydev_program_destroy(program));
}

// ---- Steps that make work

static void image(void) {
  anydev_image_desc desc = {
      sizeof desc, ANYDEV_IMAGE_1D, ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_UINT8, 5, 1, 1};
  anydev_image *line;
  uint32_t pixels[5] = {0};
  check(anydev_image_create(device(), &desc, &line));
  check(anydev_image_write(default_queue(), line, NULL, pixels, 0, 0));
  check(anydev_image_read(default_queue(), line, &(anydev_image_box){.width = 2}, pixels, 0, 0));
  check(anydev_image_destroy(line));
}

static void work(void) {
  anydev_queue *first = default_queue();
  anydev_queue *second;
  anydev_event *event;
  check(anydev_queue_create(device(), 0, &second));
  // The first commands of a queue are the least exactly placed.
  for (int i = 0; i < 3; i++) {
    launch(second, "warm", 0);
    check(anydev_queue_sync(second));
  }
  void *from = allocate(BYTES);
  void *to = allocate(BYTES + 1);
  check(anydev_fill(first, from, "x", 1, BYTES));
  launch(first, "nap", NAP_MS);
  check(anydev_event_record(first, &event));
  check(anydev_queue_wait_event(second, event));
  check(anydev_copy(second, to, from, BYTES / 2));
  check(anydev_event_wait(event, ANYDEV_FOREVER));
  check(anydev_event_destroy(event));
  check(anydev_queue_destroy(second));
  check(anydev_queue_sync(first));
  check(anydev_free(from));
  check(anydev_queue_free(first, to));
  check(anydev_queue_sync(first));
  check(anydev_pool_trim(device()));
}

static void nap(void) {
  launch(default_queue(), "nap", NAP_MS);
}

static void hang(void) {
  launch(default_queue(), "hang", 60000);
}

static void named(void) {
  const char *name = *steps++;
  prctl(PR_SET_NAME, name);
  launch(default_queue(), name, 0);
}

static void sync_device(void) {
  check(anydev_device_sync(device()));
}

static void fill_often(int count) {
  anydev_queue *queue = default_queue();
  for (int i = 0; i < count; i++) {
    void *memory = allocate(64);
    check(anydev_fill(queue, memory, "x", 1, 64));
    check(anydev_free(memory));
  }
}

static void fills(void) {
  fill_often((int)strtol(*steps++, NULL, 10));
}

static void *run_thread(void *name) {
  prctl(PR_SET_NAME, name);
  for (int i = 0; i < ROUNDS; i++) {
    fill_often(1);
    if (i % 8 == 0) sync_device();
  }
  return NULL;
}

static void threads(void) {
  static char names[THREADS][8] = {"ada", "bob", "cy"};
  pthread_t started[THREADS];
  for (int i = 0; i < THREADS; i++) {
    if (pthread_create(&started[i], NULL, run_thread, names[i]) != 0) abort();
  }
  for (int i = 0; i < THREADS; i++) {
    pthread_join(started[i], NULL);
  }
}

// ---- Steps that concern the process

static void print_message(anydev_log_level level, const char *message, void *unused) {
  (void)level;
  (void)unused;
  fprintf(stderr, "warning: %s\n", message);
}

static void init(void) {
  check(anydev_init(&(anydev_init_options){sizeof(anydev_init_options), .trace = *steps++}));
}

// The child takes the steps up to "end", and then the parent the rest.
static void fork_child(void) {
  pid_t child = fork();
  if (child == 0) return;
  int ending;
  if (waitpid(child, &ending, 0) != child || ending != 0) abort();
  printf("%d\n", (int)child);
  while (strcmp(*steps++, "end") != 0) {
  }
}

static void end(void) {
  exit(EXIT_SUCCESS);
}

static void die(void) {
  raise(SIGKILL);
}

static void work_at_exit(void) {
  atexit(work);
}

static void go_elsewhere(void) {
  if (chdir("/") != 0) abort();
}

static void wait_for_input(void) {
  puts("waiting");
  getchar();
}

static void print_peak_kib(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld\n", usage.ru_maxrss);
}

static void limit_files(void) {
  rlim_t bytes = strtoul(*steps++, NULL, 10);
  if (setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}) != 0) abort();
}

// As a daemon does, it takes every descriptor for a file of its own.
static void take_descriptors(void) {
  int file = open("mine", O_WRONLY | O_CREAT, 0600);
  for (int other = STDERR_FILENO + 1; other < 32; other++) {
    dup2(file, other);
  }
}

static off_t disk_bytes = INT64_MAX;

static void shrink_disk(void) {
  disk_bytes = strtol(*steps++, NULL, 10);
}

// Stands in for libc's, as a disk that fills up in the middle of a write.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ANYDEV_API ssize_t pwrite(int file, const void *data, size_t size, off_t offset) {
  if (offset >= disk_bytes) {
    errno = ENOSPC;
    return -1;
  }
  size_t room = (size_t)(disk_bytes - offset);
  return syscall(SYS_pwrite64, file, data, size < room ? size : room, offset);
}

static const struct step {
  const char *name;
  void (*take)(void);
} known_steps[] = {
    {"work", work},
    {"nap", nap},
    {"image", image},
    {"hang", hang},
    {"named", named},
    {"sync", sync_device},
    {"fills", fills},
    {"threads", threads},
    {"init", init},
    {"fork", fork_child},
    {"end", end},
    {"die", die},
    {"at-exit", work_at_exit},
    {"chdir", go_elsewhere},
    {"wait", wait_for_input},
    {"peak", print_peak_kib},
    {"limit", limit_files},
    {"daemon", take_descriptors},
    {"disk", shrink_disk},
    {NULL, abort},
};

int main(int count, char **arguments) {
  if (count < 2) return EXIT_FAILURE;
  setvbuf(stdout, NULL, _IONBF, 0);
  check(anydev_log_add(ANYDEV_LOG_WARNING, print_message, NULL));
  selector = arguments[1];
  for (steps = arguments + 2; *steps;) {
    const struct step *step = known_steps;
    while (step->name && strcmp(step->name, *steps) != 0) {
      step++;
    }
    steps++;
    step->take();
  }
  return EXIT_SUCCESS;
}
