// Whatever the application has set for its process or thread, our results are the same, and its
// settings are as it left them.
#include <anydev/rng.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/guest.h"

enum { VALUES = 256 };

// Each line rounds, underflows, overflows or divides by zero.
static const char source[] =
    "kernel void test(global float *x) {\n"
    "  x[0] = x[0] + x[1] * x[1] * x[1];\n"
    "  x[1] = x[2] * x[1];\n"
    "  x[2] = x[3] * x[3];\n"
    "  x[3] = x[3] / x[4];\n"
    "  x[4] = 0.1f * 1e-38f + 0.3f;\n"
    "  x[5] = RUN;\n"
    "  printf(\"%.2f\\n\", 1.5f);\n"
    "}";

struct results {
  float computed[5];
  float drawn[2][VALUES];
};

static void compute(anydev_queue *queue, float *memory, struct results *results) {
  static const float inputs[] = {1, 1e-3f, 1e-37f, 1e30f, 0};
  anydev_device *device = anydev_queue_device(queue);
  if (!(anydev_device_get_info(device)->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C)))
    return;
  // No driver's own cache has seen this.
  const char *options = format("-DRUN=%d", getpid());
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, options, &program));
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  ASSERT_OK(anydev_copy(queue, memory, inputs, sizeof inputs));
  ASSERT_OK(anydev_launch(queue, kernel, &(anydev_range){1, {1}, {0}},
                          (anydev_arg[]){ANYDEV_PTR(memory)}, 1));
  ASSERT_OK(anydev_copy(queue, results->computed, memory, sizeof inputs));
  ASSERT_OK(anydev_queue_sync(queue));
  ASSERT_OK(anydev_program_destroy(program));
}

static void draw(anydev_queue *queue, float *memory, struct results *results) {
  anydev_rng *rng = anydev_default_rng(anydev_queue_device(queue), ANYDEV_RNG_PHILOX4X32_10);
  ASSERT_OK(anydev_rng_uniform_f32(queue, rng, memory, VALUES, 0.1f, 100.3f));
  ASSERT_OK(anydev_rng_uniform_f32(queue, rng, memory + VALUES, VALUES, 1e-40f, 1e-39f));
  ASSERT_OK(anydev_copy(queue, results->drawn, memory, sizeof results->drawn));
}

static void work(struct results *results) {
  anydev_device *device = backend_device();
  anydev_queue *queue = anydev_default_queue(device);
  float *memory = allocate(device, ANYDEV_MEMORY_DEVICE, sizeof results->drawn);
  compute(queue, memory, results);
  draw(queue, memory, results);
}

static void start(void) {
  use_backend("");
  ck_assert(chdir(scratch_path("")) == 0); // Intel's driver writes a recording here
}

// ---- What an application may have done

static void do_nothing(void) {}

static void round_upward(void) {
  fesetround(FE_UPWARD);
}

static void trap_everything(void) {
  feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_ALL_EXCEPT);
}

static void flush_to_zero(void) {
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#elif defined(__aarch64__)
  __asm__ volatile("msr fpcr, %0" : : "r"(1UL << 24));
#endif
}

static void block_signals(void) {
  sigset_t all;
  sigfillset(&all);
  sigdelset(&all, SIGALRM);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
}

static void ignore_children(void) {
  signal(SIGCHLD, SIG_IGN);
}

static void reap(int number) {
  (void)number;
  int saved = errno;
  while (waitpid(-1, NULL, WNOHANG) > 0) {
  }
  errno = saved;
}

static void reap_every_child(void) {
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap}, NULL);
}

// It has a decimal comma, and 'I' is not the capital of 'i'.
static void speak_turkish(void) {
  setenv("LOCPATH", LOCALE_FOLDER, 1);
  ck_assert(setlocale(LC_ALL, "tr_TR.UTF-8"));
}

// But for what leads to the device under test.
static void empty_the_environment(void) {
  static const char *const needed[] = {"ANYDEV_CONFIG=", "GUEST_", "OCL_", "POCL_",
                                       "RUSTICL_",       "ZE_",    "NEO",  "SetCommand",
                                       "ProductFamily",  "LD_"};
  char *kept[64];
  size_t count = 0;
  for (char **entry = environ; *entry; entry++) {
    for (size_t i = 0; i < COUNT_OF(needed) && count < COUNT_OF(kept); i++) {
      if (strncmp(*entry, needed[i], strlen(needed[i])) == 0) kept[count++] = *entry;
    }
  }
  clearenv();
  while (count--) {
    putenv(kept[count]);
  }
}

static void close_standard_files(void) {
  for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++) {
    close(file);
  }
}

static void (*const habits[])(void) = {round_upward,  trap_everything,       flush_to_zero,
                                       block_signals, ignore_children,       reap_every_child,
                                       speak_turkish, empty_the_environment, close_standard_files};

// ---- What it can see of that afterwards

static const char *describe_state(void) {
  sigset_t mask;
  struct sigaction on_child;
  pthread_sigmask(SIG_SETMASK, NULL, &mask);
  sigaction(SIGCHLD, NULL, &on_child);
  const char *state =
      format("rounding %d, traps %d, flags %d, locale %s %d, SIGCHLD %zx, PATH %s", fegetround(),
             fegetexcept(), fetestexcept(FE_ALL_EXCEPT), setlocale(LC_ALL, NULL),
             uselocale((locale_t)0) == LC_GLOBAL_LOCALE, (size_t)on_child.sa_handler,
             getenv("PATH") ? getenv("PATH") : "unset");
#ifdef __x86_64__
  state = format("%s, MXCSR %x", state, __builtin_ia32_stmxcsr());
#endif
  for (int number = 1; number < NSIG; number++) {
    if (sigismember(&mask, number) == 1) state = format("%s, blocks %d", state, number);
  }
  for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++) {
    state = format("%s, file %d %s", state, file, fcntl(file, F_GETFD) < 0 ? "closed" : "open");
  }
  return format("%s, hwloc %d", state, getenv("HWLOC_PLUGINS_PATH") != NULL);
}

// Returns what it printed.
static const char *work_in_a_child(void (*habit)(void), struct results *results) {
  const char *output = write_text("output", "");
  pid_t child = fork_child();
  if (child == 0) {
    ck_assert(dup2(open(output, O_WRONLY), STDOUT_FILENO) == STDOUT_FILENO);
    feclearexcept(FE_ALL_EXCEPT);
    habit();
    const char *before = describe_state();
    work(results);
    ck_assert_str_eq(describe_state(), before);
    fflush(stdout);
    _exit(EXIT_SUCCESS);
  }
  assert_succeeds(child);
  return read_file(output, NULL);
}

TABLE_TEST(results_and_the_applications_state_do_not_affect_each_other, habits) {
  start();
  struct results *results =
      mmap(NULL, 2 * sizeof *results, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  // First, so that it meets cold caches.
  const char *printed = work_in_a_child(habits[_i], &results[0]);
  const char *expected = work_in_a_child(do_nothing, &results[1]);
  if (backend_is("level_zero")) return; // without hardware, nothing is computed
  ck_assert_mem_eq(results[0].computed, results[1].computed, sizeof results->computed);
  ck_assert_mem_eq(results[0].drawn, results[1].drawn, sizeof results->drawn);
  ck_assert(results[0].drawn[0][0] >= 0.1f);
  // A driver's own threads have the process's locale, and some print in it.
  if (habits[_i] == speak_turkish && !backend_is("cpu")) return;
  if (habits[_i] != close_standard_files) ck_assert_str_eq(printed, expected);
}

// ---- Signals that the application blocks once it has started

TEST(no_thread_of_ours_or_a_drivers_takes_the_applications_signals) {
  start();
  work(&(struct results){0});
  assert_usable(device_named("cpu:0"));
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGTERM);
  signal(SIGTERM, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &wanted, NULL);
  kill(getpid(), SIGTERM);
  ck_assert_int_eq(sigtimedwait(&wanted, NULL, &(struct timespec){10, 0}), SIGTERM);
}

void add_tests(TCase *tests) {
  tcase_set_timeout(tests, 300);
}
