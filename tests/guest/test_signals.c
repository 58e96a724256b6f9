// The application's signal handling, around a driver that brings LLVM with it.
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/guest.h"

static const int handled[] = {SIGINT,  SIGTERM, SIGUSR1, SIGUSR2, SIGQUIT, SIGABRT,
                              SIGXCPU, SIGSYS,  SIGSEGV, SIGTRAP, SIGFPE};
static volatile sig_atomic_t last_signal;

static void note_signal(int number) {
  last_signal = number;
}

// SIGHUP keeps its default. The stack is smaller than LLVM is content with.
static void set_up_signals(void) {
  static char stack[32 << 10];
  ck_assert(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
  for (size_t i = 0; i < COUNT_OF(handled); i++) {
    sigaction(handled[i], &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_ONSTACK},
              NULL);
  }
  signal(SIGPIPE, SIG_IGN);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGWINCH);
  pthread_sigmask(SIG_BLOCK, &blocked, NULL);
}

struct saved_signals {
  struct sigaction actions[NSIG];
  sigset_t mask;
  stack_t stack;
};

static void signals_save(struct saved_signals *saved) {
  *saved = (struct saved_signals){0};
  for (int number = 1; number < NSIG; number++) {
    sigaction(number, NULL, &saved->actions[number]);
  }
  pthread_sigmask(SIG_SETMASK, NULL, &saved->mask);
  sigaltstack(NULL, &saved->stack);
}

static void assert_unchanged(const struct saved_signals *before) {
  struct saved_signals now;
  signals_save(&now);
  for (int number = 1; number < NSIG; number++) {
    ck_assert_int_eq(sigismember(&now.mask, number), sigismember(&before->mask, number));
    if (number == SIGFPE) continue; // shared with the driver
    int changed_flags = now.actions[number].sa_flags ^ before->actions[number].sa_flags;
    ck_assert_msg(now.actions[number].sa_handler == before->actions[number].sa_handler &&
                      !(changed_flags & (SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER)),
                  "the action for \"%s\" has changed", strsignal(number));
  }
  ck_assert(now.stack.ss_sp == before->stack.ss_sp && now.stack.ss_size == before->stack.ss_size);
}

// Without its handler for SIGFPE, PoCL leaves LLVM to install the rest during the first build.
static const struct {
  const char *variable, *value;
} ways[] = {{"ANYDEV_PROBE", "fresh"}, {"ANYDEV_PROBE", "inline"}, {"POCL_SIGFPE_HANDLER", "0"}};

TABLE_TEST(handlers_survive_opening_building_and_launching, ways) {
  use_backend("");
  setenv(ways[_i].variable, ways[_i].value, 1);
  setenv("POCL_CACHE_DIR", scratch_path("pocl"), 1);
  struct saved_signals before;
  set_up_signals();
  signals_save(&before);
  ck_assert(anydev_default_queue(backend_device()));
  assert_unchanged(&before);
  assert_usable(backend_device());
  assert_unchanged(&before);
  for (size_t i = 0; i < COUNT_OF(handled); i++) {
    raise(handled[i]);
    ck_assert_int_eq(last_signal, handled[i]);
  }
}

// ---- Division by zero

static void divide_in_a_kernel(void) {
  anydev_device *device = backend_device();
  anydev_program *program;
  anydev_kernel *kernel;
  const char *source = "kernel void k(global int *x) { x[0] = x[0] / x[1]; x[1] = 7; }";
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program));
  ASSERT_OK(anydev_kernel_get(program, "k", &kernel));
  int *x = allocate(device, ANYDEV_MEMORY_SHARED, 2 * sizeof *x);
  x[0] = 1;
  x[1] = 0;
  anydev_range range = anydev_range_1d(1);
  anydev_arg arg = ANYDEV_PTR(x);
  ASSERT_OK(anydev_launch(anydev_default_queue(device), kernel, &range, &arg, 1));
  ASSERT_OK(anydev_device_sync(device));
  ck_assert_int_eq(x[1], 7);
}

#ifdef __x86_64__ // other processors do not trap

__attribute__((no_sanitize("undefined"))) static void divide_in_the_application(void) {
  static volatile int seven = 7, zero;
  seven = seven / zero; // NOLINT(clang-analyzer-core.DivideZero)
}

static sigjmp_buf escape;

static void escape_from_fault(int number, siginfo_t *info, void *context) {
  (void)context;
  last_signal = info->si_code == FPE_INTDIV ? number : 0;
  siglongjmp(escape, 1);
}

// With "basic", PoCL runs kernels on the application's thread.
static const char *const pocl_devices[] = {"pthread", "basic"};

TABLE_TEST(a_division_by_zero_reaches_the_applications_handler_only_if_it_made_it, pocl_devices) {
  use_backend("");
  setenv("POCL_DEVICES", pocl_devices[_i], 1);
  sigaction(SIGFPE, &(struct sigaction){.sa_sigaction = escape_from_fault, .sa_flags = SA_SIGINFO},
            NULL);
  for (volatile int round = 0; round < 2; round++) {
    last_signal = 0;
    divide_in_a_kernel();
    ck_assert_int_eq(last_signal, 0);
    if (!sigsetjmp(escape, 1)) divide_in_the_application();
    ck_assert_int_eq(last_signal, SIGFPE);
  }
}

TEST(the_applications_own_division_by_zero_still_ends_it) {
  use_backend("");
  pid_t child = fork_child();
  if (child == 0) {
    signal(SIGFPE, SIG_DFL);
    divide_in_a_kernel();
    write_text("survived the kernel", "");
    divide_in_the_application();
    _exit(EXIT_SUCCESS);
  }
  int status;
  ck_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
  ck_assert_int_eq(WTERMSIG(status), SIGFPE);
  ck_assert(access(scratch_path("survived the kernel"), F_OK) == 0);
}

#endif

TEST(a_kernel_may_divide_by_zero_though_the_application_blocks_every_signal) {
  use_backend("");
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  divide_in_a_kernel();
}

// ---- SIGCHLD, which PoCL needs while it compiles

static volatile sig_atomic_t reaped;

static void reap(int number) {
  (void)number;
  int saved = errno;
  for (pid_t child; (child = waitpid(-1, NULL, WNOHANG)) > 0;) {
    reaped = child;
  }
  errno = saved;
}

LOOP_TEST(a_child_that_ends_while_pocl_compiles_is_still_reaped, 2) {
  use_backend("");
  setenv("POCL_CACHE_DIR", scratch_path("pocl"), 1);
  void (*wanted)(int) = _i ? reap : SIG_IGN;
  int gate[2];
  pid_t child = pipe(gate) == 0 ? fork_child() : -1;
  if (child == 0) _exit(read(gate[0], &gate, 1) != 1);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wanted, .sa_flags = SA_RESTART}, NULL);
  struct work work;
  work_start(&work, backend_device());
  ck_assert(write(gate[1], "", 1) == 1);
  ASSERT_OK(work_check(&work));
  while (kill(child, 0) == 0 || (_i && !reaped)) {
    usleep(1000);
  }
  ck_assert(signal(SIGCHLD, SIG_DFL) == wanted && reaped == (_i ? child : 0));
}

// ---- Other threads

static void install_handler(anydev_log_level level, const char *message, void *user_data) {
  (void)level;
  (void)user_data;
  if (!strstr(message, "cache")) return;
  signal(SIGTERM, note_signal);
  signal(SIGHUP, SIG_IGN);
  signal(SIGPIPE, SIG_IGN);
}

// The callback stands for another thread. It runs in the middle of a build.
TEST(what_the_application_installs_meanwhile_is_not_undone) {
  use_backend("");
  assert_usable(backend_device());
  ASSERT_OK(anydev_log_add(ANYDEV_LOG_INFO, install_handler, NULL));
  signal(SIGPIPE, SIG_DFL);
  signal(SIGHUP, note_signal);
  assert_usable(backend_device());
  ck_assert(signal(SIGHUP, SIG_DFL) == SIG_IGN);
  ck_assert(signal(SIGTERM, SIG_DFL) == note_signal && signal(SIGPIPE, SIG_DFL) == SIG_IGN);
}
