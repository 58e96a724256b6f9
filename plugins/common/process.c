#include "plugins/common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugins/common/host.h"

enum { MAX_LOG_BYTES = 64 << 10 };

static bool is_executable(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool find_program(const char *name, char path[PATH_MAX]) {
  if (strchr(name, '/')) return snprintf(path, PATH_MAX, "%s", name) > 0 && is_executable(path);
  const char *folders = secure_getenv("PATH");
  if (!folders) folders = STANDARD_PATH;
  while (*folders) {
    int length = (int)strcspn(folders, ":");
    bool fits = snprintf(path, PATH_MAX, "%.*s/%s", length, folders, name) < PATH_MAX;
    if (folders[0] == '/' && fits && is_executable(path)) return true;
    folders += length + (folders[length] == ':');
  }
  return false;
}

// ---- Starting a program

struct program {
  const char *const *arguments;
  char *const *variables;
  int input; // a file, or -1 for none
  const char *output;
  pid_t group; // to join, or 0 to lead one
  pid_t process;
};

// Outside the application's group, it is spared a Ctrl-C that the application may mean to survive.
// A compiler could not wait for its own children if it inherited an ignored SIGCHLD.
static void plan_signals(const struct program *program, posix_spawnattr_t *attributes) {
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(attributes, &signals);
  posix_spawnattr_setpgroup(attributes, program->group);
  posix_spawnattr_setflags(attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
}

static int plan_files(const struct program *program, posix_spawn_file_actions_t *files) {
  int error = program->input < 0
                  ? posix_spawn_file_actions_addopen(files, STDIN_FILENO, "/dev/null", O_RDONLY, 0)
                  : posix_spawn_file_actions_adddup2(files, program->input, STDIN_FILENO);
  error |= posix_spawn_file_actions_addopen(files, STDOUT_FILENO, program->output,
                                            O_WRONLY | O_CREAT | O_TRUNC, 0600);
  error |= posix_spawn_file_actions_adddup2(files, STDOUT_FILENO, STDERR_FILENO);
#if __GLIBC_PREREQ(2, 34)
  error |= posix_spawn_file_actions_addclosefrom_np(files, STDERR_FILENO + 1);
#endif
  // Whoever runs a privileged program chooses its working directory, where a linker looks for
  // files.
  if (getauxval(AT_SECURE)) error |= posix_spawn_file_actions_addchdir_np(files, "/");
  return error;
}

static int spawn(struct program *program) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  plan_signals(program, &attributes);
  int error = plan_files(program, &files);
  if (!error) {
    error = posix_spawn(&program->process, program->arguments[0], &files, &attributes,
                        (char *const *)program->arguments, program->variables);
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

// A signal or _exit ends the process with no chance to clean up. The janitor sees its input end,
// and stops the rest of its group and removes the folder. A build does not depend on having one.
static void start_janitor(struct workspace *workspace) {
  static const char script[] =
      "read -r _; trap '' TERM; kill 0; rm -rf -- \"$0\" || { sleep 1; rm -rf -- \"$0\"; }";
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
  struct program janitor = {(const char *[]){"/bin/sh", "-c", script, workspace->folder, NULL},
                            (char *[]){"PATH=" STANDARD_PATH, NULL},
                            ends[1],
                            "/dev/null",
                            0,
                            0};
  if (spawn(&janitor) == 0) {
    workspace->janitor = janitor.process;
    workspace->lifeline = ends[0];
  } else {
    close(ends[0]);
  }
  close(ends[1]);
}

static anydev_status start(struct workspace *workspace, void *context) {
  struct program *program = context;
  if (!workspace->janitor) start_janitor(workspace);
  program->group = workspace->janitor;
  int error = spawn(program);
  if (error == ENOMEM) return fail_no_memory();
  if (!error) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_UNSUPPORTED, "cannot run %s: %s", program->arguments[0],
              strerror(error));
}

// ---- Its environment

static bool is_replaced(const char *variable) {
  return strncmp(variable, "PATH=", 5) == 0 || strncmp(variable, "TMPDIR=", 7) == 0;
}

// The application's, but that the program's temporary files go in the workspace, and that it finds
// the system's tools, such as the linker, whatever PATH has. A privileged program passes on none.
static anydev_status make_variables(const struct workspace *workspace, struct buffer *text,
                                    struct buffer *list) {
  const char *path = secure_getenv("PATH");
  if (!path) path = "";
  buffer_print(text, "TMPDIR=%s%cPATH=%s%s" STANDARD_PATH, workspace->folder, '\0', path,
               *path ? ":" : "");
  TRY(buffer_status(text));
  buffer_append(list, (char *[]){text->data, strchr(text->data, '\0') + 1}, 2 * sizeof(char *));
  for (char **entry = getauxval(AT_SECURE) ? NULL : environ; entry && *entry; entry++) {
    if (!is_replaced(*entry)) buffer_append(list, entry, sizeof *entry);
  }
  buffer_append(list, &(char *){NULL}, sizeof(char *));
  return buffer_status(list);
}

// ---- Running it

static anydev_status fail_with_log(const struct workspace *workspace, const char *program,
                                   int ending) {
  struct buffer log = {0};
  workspace_read(workspace, "log", &log);
  if (WIFSIGNALED(ending)) buffer_print(&log, "killed by signal %d\n", WTERMSIG(ending));
  anydev_status status =
      fail(ANYDEV_ERROR_BUILD, "%s failed:\n%.*s", program, MAX_LOG_BYTES, buffer_text(&log));
  buffer_free(&log);
  return status;
}

anydev_status workspace_run(struct workspace *workspace, const char *const *arguments,
                            const char *product, struct buffer *contents) {
  char log_path[PATH_MAX];
  struct buffer text = {0};
  struct buffer variables = {0};
  anydev_status status = make_variables(workspace, &text, &variables);
  struct program program = {
      arguments, (void *)variables.data, -1, workspace_path(workspace, "log", log_path), 0, 0};
  if (status == ANYDEV_OK) status = workspace_start(workspace, start, &program);
  buffer_free(&text);
  buffer_free(&variables);
  TRY(status);
  // If the application ignores SIGCHLD or reaps every child, this waits but learns nothing, and
  // the product alone tells how it went.
  int ending = 0;
  while (waitpid(program.process, &ending, 0) < 0 && errno == EINTR) {
  }
  if (ending == 0 && workspace_read(workspace, product, contents)) return buffer_status(contents);
  return fail_with_log(workspace, arguments[0], ending);
}
