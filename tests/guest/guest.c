#include "guest/guest.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

const char *backend(void) {
  const char *name = getenv("GUEST_BACKEND");
  return name ? name : "cpu";
}

bool backend_is(const char *name) {
  return strcmp(backend(), name) == 0;
}

void use_backend(const char *more) {
  const char *keys = "";
  if (backend_is("fake")) keys = "path = " FAKE_PLUGIN "\ndevices = 2";
  if (backend_is("cuda")) keys = "loader = " FAKE_CUDA "\ncompiler = none";
  if (getenv("GUEST_KEYS")) keys = getenv("GUEST_KEYS");
  use_config(format("[plugin %s]\nenabled = yes\n%s\n%s\n", backend(), keys, more));
}

// Of PoCL and Oclgrind, only PoCL is listed as a CPU.
anydev_device *backend_device(void) {
  if (getenv("GUEST_DEVICE")) return device_named(getenv("GUEST_DEVICE"));
  return device_named(backend_is("opencl") ? "opencl:cpu" : format("%s:0", backend()));
}

static int add_one(const anydev_host_share *share) {
  uint32_t *words = share->args[0];
  for (size_t i = share->begin[0]; i < share->end[0]; i++) {
    words[i]++;
  }
  return 0;
}

static void create_program(struct work *work) {
  static const anydev_host_kernel table = {sizeof table, "add_one", add_one, NULL, 0, NULL};
  static const char source[] = "kernel void add_one(global uint *x) { x[get_global_id(0)]++; }";
  const anydev_device_info *info = anydev_device_get_info(work->device);
  if (info->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_HOST)) {
    ASSERT_OK(anydev_program_create(work->device, ANYDEV_FORMAT_HOST, &table, sizeof table, NULL,
                                    &work->program));
  } else if (backend_is("opencl")) {
    ASSERT_OK(anydev_program_create(work->device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL,
                                    &work->program));
  }
  if (work->program) ASSERT_OK(anydev_kernel_get(work->program, "add_one", &work->kernel));
}

void work_start(struct work *work, anydev_device *device) {
  *work = (struct work){.device = device, .queue = create_queue(device)};
  work->words = allocate(device, ANYDEV_MEMORY_DEVICE, WORK_WORDS * sizeof(uint32_t));
  work->large = allocate(device, ANYDEV_MEMORY_DEVICE, 1 << 20);
  work->shared = allocate(device, ANYDEV_MEMORY_SHARED, 64);
  create_program(work);
  ASSERT_OK(anydev_fill(work->queue, work->shared, "s", 1, 64));
  ASSERT_OK(anydev_fill(work->queue, work->words, "", 1, WORK_WORDS * sizeof(uint32_t)));
  ASSERT_OK(work_step(work));
  ASSERT_OK(anydev_event_record(work->queue, &work->event));
}

anydev_status work_step(struct work *work) {
  anydev_range range = anydev_range_1d(WORK_WORDS);
  anydev_arg words = ANYDEV_PTR(work->words);
  work->steps++;
  if (work->kernel) return anydev_launch(work->queue, work->kernel, &range, &words, 1);
  return anydev_fill(work->queue, work->words, &work->steps, 4, WORK_WORDS * sizeof(uint32_t));
}

anydev_status work_check(const struct work *work) {
  uint32_t words[WORK_WORDS];
  anydev_status status = anydev_copy(work->queue, words, work->words, sizeof words);
  for (size_t i = 0; status == ANYDEV_OK && i < WORK_WORDS; i++) {
    if (words[i] != work->steps) ck_abort_msg("word %zu is %u, not %u", i, words[i], work->steps);
  }
  return status;
}

void work_release(struct work *work) {
  ASSERT_OK(anydev_free(work->large));
  ASSERT_OK(anydev_free(work->shared));
  ASSERT_OK(anydev_queue_free(work->queue, work->words));
  ASSERT_OK(anydev_program_destroy(work->program));
  ASSERT_OK(anydev_queue_destroy(work->queue));
  ASSERT_OK(anydev_event_destroy(work->event));
  *work = (struct work){.device = work->device};
}

void assert_usable(anydev_device *device) {
  struct work work;
  work_start(&work, device);
  ASSERT_OK(work_check(&work));
  work_release(&work);
}

pid_t fork_child(void) {
#ifdef __SANITIZE_ADDRESS__
  usleep(
      20000); // a thread that is still starting may hold a lock of ASan's, for the child to inherit
#endif
  pid_t child = fork();
  if (child < 0) ck_abort_msg("cannot fork");
  if (child == 0) {
    signal(SIGALRM, SIG_DFL);
    alarm(60);
  }
  return child;
}

void assert_succeeds(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) ck_abort_msg("the child died: %s", strsignal(WTERMSIG(status)));
  // A child that failed an assertion has reported it, and a second report would replace that.
  if (status != 0) _exit(EXIT_FAILURE);
}

void in_child(void (*body)(void)) {
  pid_t child = fork_child();
  if (child == 0) {
    body();
    _exit(EXIT_SUCCESS);
  }
  assert_succeeds(child);
}
