#include "base/os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/environment.h"

static bool is_executable(const char *path) {
  return os_file_type(path) == OS_FILE_REGULAR && access(path, X_OK) == 0;
}

bool os_find_program(const char *name, char path[PATH_MAX]) {
  if (strchr(name, '/')) return os_print_path(path, "%s", name) && is_executable(path);
  const char *folders = os_getenv_even_empty("PATH");
  for (struct slice rest = slice_of(folders ? folders : OS_STANDARD_PATH); rest.start;) {
    struct slice folder = slice_split(&rest, ':');
    bool fits = os_print_path(path, "%.*s/%s", (int)folder.length, folder.start, name);
    if (folder.start[0] == '/' && fits && is_executable(path)) return true;
  }
  return false;
}

char *const *os_inheritable_variables(void) {
  static char *const none[] = {NULL};
  return os_is_privileged() ? none : os_variables();
}

// Outside the application's group, it is spared a Ctrl-C that the application may mean to survive.
// A compiler could not wait for its own children if it inherited an ignored SIGCHLD.
static void plan_signals(const struct os_program *program, posix_spawnattr_t *attributes) {
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(attributes, &signals);
  posix_spawnattr_setpgroup(attributes, program->group);
  posix_spawnattr_setflags(attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
}

static int plan_output(const struct os_program *program, posix_spawn_file_actions_t *files) {
  const char *output = program->output ? program->output : "/dev/null";
  int flags = O_WRONLY | (program->output ? O_CREAT | O_TRUNC : 0);
  TRY(posix_spawn_file_actions_addopen(files, STDOUT_FILENO, output, flags, 0600));
  return posix_spawn_file_actions_adddup2(files, STDOUT_FILENO, STDERR_FILENO);
}

static int plan_files(const struct os_program *program, posix_spawn_file_actions_t *files) {
  TRY(program->input < 0
          ? posix_spawn_file_actions_addopen(files, STDIN_FILENO, "/dev/null", O_RDONLY, 0)
          : posix_spawn_file_actions_adddup2(files, program->input, STDIN_FILENO));
  if (!program->shares_output) TRY(plan_output(program, files));
  TRY(posix_spawn_file_actions_addclosefrom_np(files, STDERR_FILENO + 1));
  // Whoever runs a privileged program chooses its working directory, where a linker looks for
  // files.
  return os_is_privileged() ? posix_spawn_file_actions_addchdir_np(files, "/") : 0;
}

int os_spawn(const struct os_program *program, int *process) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  plan_signals(program, &attributes);
  int error = plan_files(program, &files);
  if (!error) {
    error = posix_spawn(process, program->arguments[0], &files, &attributes,
                        (char *const *)program->arguments, program->variables);
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

int os_wait_for_process(int process) {
  int ending = 0;
  while (waitpid(process, &ending, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(ending) ? -WTERMSIG(ending) : WEXITSTATUS(ending);
}

// ---- SIGCHLD. If it is ignored, or a handler reaps every child, nobody gets a program's status.

static struct sigaction applications_action;
static bool has_taken_sigchld;

static bool leaves_no_zombies(const struct sigaction *action) {
  return action->sa_handler == SIG_IGN || action->sa_flags & SA_NOCLDWAIT;
}

static bool is_default(const struct sigaction *action) {
  return action->sa_handler == SIG_DFL && !leaves_no_zombies(action);
}

void os_take_sigchld(void) {
  sigaction(SIGCHLD, NULL, &applications_action);
  has_taken_sigchld = !is_default(&applications_action);
  if (has_taken_sigchld) sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

// The application's own children that ended meanwhile are then treated as it had asked.
void os_give_back_sigchld(void) {
  if (!has_taken_sigchld) return;
  has_taken_sigchld = false;
  struct sigaction now;
  if (sigaction(SIGCHLD, NULL, &now) != 0 || now.sa_handler != SIG_DFL) return;
  sigaction(SIGCHLD, &applications_action, NULL);
  siginfo_t news = {0};
  waitid(P_ALL, 0, &news, WEXITED | WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT);
  while (leaves_no_zombies(&applications_action) && waitpid(-1, NULL, WNOHANG) > 0) {
  }
  if (news.si_pid) kill(getpid(), SIGCHLD);
}

bool os_application_uses_sigchld(void) {
  struct sigaction now;
  sigaction(SIGCHLD, NULL, &now);
  return has_taken_sigchld || !is_default(&now);
}
