#include "common/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define STANDARD_PATH "/usr/local/bin:/usr/bin:/bin"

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

anydev_status workspace_create(struct workspace *workspace) {
  const char *parents[] = {secure_getenv("TMPDIR"), "/tmp", secure_getenv("XDG_RUNTIME_DIR"),
                           "/var/tmp", "/dev/shm"};
  for (size_t i = 0; i < COUNT_OF(parents); i++) {
    struct statvfs volume;
    if (!parents[i] || parents[i][0] != '/' || statvfs(parents[i], &volume) != 0) continue;
    if (volume.f_flag & ST_NOEXEC) continue;
    snprintf(workspace->folder, sizeof workspace->folder, "%s/anydev-XXXXXX", parents[i]);
    if (mkdtemp(workspace->folder)) return ANYDEV_OK;
  }
  return fail(ANYDEV_ERROR_BACKEND,
              "no temporary folder is both writable and executable; set TMPDIR to one that is");
}

// opendir would need memory, and a build that ran out of it must still clean up.
void workspace_visit(const struct workspace *workspace, workspace_visitor visit, void *context) {
  int folder = open(workspace->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  struct dirent64 entries[8];
  for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
    const struct dirent64 *entry;
    for (ssize_t at = 0; at < size; at += entry->d_reclen) {
      entry = (const void *)((const char *)entries + at);
      visit(workspace, entry->d_name, context);
    }
  }
  close(folder);
}

static void remove_file(const struct workspace *workspace, const char *name, void *unused) {
  (void)unused;
  char path[PATH_MAX + NAME_MAX];
  snprintf(path, sizeof path, "%s/%s", workspace->folder, name);
  unlink(path);
}

void workspace_remove(const struct workspace *workspace) {
  workspace_visit(workspace, remove_file, NULL);
  rmdir(workspace->folder);
}

const char *workspace_path(const struct workspace *workspace, const char *name,
                           char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%s/%.60s", workspace->folder, name);
  return path;
}

// Neither of these uses stdio: a child that another thread forks would flush our buffer at its
// exit.
anydev_status workspace_write(const struct workspace *workspace, const char *name, const void *data,
                              size_t size) {
  char path[PATH_MAX];
  int file =
      open(workspace_path(workspace, name, path), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  int error = file < 0 ? errno : 0;
  for (size_t done = 0; !error && done < size;) {
    ssize_t count = write(file, (const char *)data + done, size - done);
    if (count >= 0) done += (size_t)count;
    if (count < 0 && errno != EINTR) error = errno;
  }
  if (file >= 0 && close(file) != 0 && !error) error = errno;
  return error ? fail(ANYDEV_ERROR_BACKEND, "cannot write %s: %s", path, strerror(error))
               : ANYDEV_OK;
}

bool workspace_read(const struct workspace *workspace, const char *name, struct buffer *contents) {
  char path[PATH_MAX];
  int file = open(workspace_path(workspace, name, path), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  char chunk[8192];
  ssize_t count;
  while ((count = read(file, chunk, sizeof chunk)) > 0 || (count < 0 && errno == EINTR)) {
    if (count > 0) buffer_append(contents, chunk, (size_t)count);
  }
  close(file);
  return count == 0;
}

static int spawn(const char *const *arguments, const char *log_path, pid_t *child) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  int error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0) |
              posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log_path,
                                               O_WRONLY | O_CREAT | O_TRUNC, 0600) |
              posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
#if __GLIBC_PREREQ(2, 34)
  error |= posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
#endif
  // Whoever runs a privileged program chooses its working directory, where a linker looks for
  // files.
  bool is_privileged = getauxval(AT_SECURE) != 0;
  if (is_privileged) error |= posix_spawn_file_actions_addchdir_np(&files, "/");
  // A compiler driver cannot wait for its own children if it inherits an ignored SIGCHLD.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  static char *const clean_environment[] = {"PATH=" STANDARD_PATH, NULL};
  if (!error) {
    error = posix_spawn(child, arguments[0], &files, &attributes, (char *const *)arguments,
                        is_privileged ? clean_environment : environ);
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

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

anydev_status workspace_run(const struct workspace *workspace, const char *const *arguments,
                            const char *product, struct buffer *contents) {
  char log_path[PATH_MAX];
  pid_t child;
  int error = spawn(arguments, workspace_path(workspace, "log", log_path), &child);
  if (error == ENOMEM) return fail_no_memory();
  if (error)
    return fail(ANYDEV_ERROR_UNSUPPORTED, "cannot run %s: %s", arguments[0], strerror(error));
  // If the application ignores SIGCHLD or reaps every child, this waits but learns nothing, and
  // the product alone tells how it went.
  int ending = 0;
  while (waitpid(child, &ending, 0) < 0 && errno == EINTR) {
  }
  if (ending == 0 && workspace_read(workspace, product, contents)) return buffer_status(contents);
  return fail_with_log(workspace, arguments[0], ending);
}
