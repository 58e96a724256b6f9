#include "base/os/surroundings.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <link.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os/clock.h"
#include "base/os/dependencies.h"
#include "base/os/environment.h"
#include "base/os/file.h"

// The states below are sums, so that the order of the matches does not count.
uint64_t state_of_variables(const char *pattern) {
  uint64_t state = 0;
  for (char *const *entry = os_variables(); *entry; entry++) {
    struct slice name = {*entry, strcspn(*entry, "=")};
    if (slice_matches(name, pattern)) state += hash_bytes(*entry, strlen(*entry));
  }
  return state;
}

// ---- Paths

typedef void (*path_visitor)(void *context, const char *path, const struct stat *status);

static void visit_path(const char *path, path_visitor visit, void *context) {
  struct stat status;
  if (stat(path, &status) == 0) visit(context, path, &status);
}

// False if there may be matches that it could not see.
static bool visit_matches(const char *pattern, path_visitor visit, void *context) {
  const char *slash = strrchr(pattern, '/');
  if (!slash || !text_ends_with(slash, "*")) {
    visit_path(pattern, visit, context);
    return true;
  }
  char path[PATH_MAX + NAME_MAX];
  size_t length = (size_t)(slash + 1 - pattern);
  if (length >= PATH_MAX) return true;
  memcpy(path, pattern, length);
  path[length] = '\0';
  struct os_folder folder;
  int error = os_folder_open(&folder, path);
  for (const char *name; (name = os_folder_next(&folder));) {
    if (name[0] == '.' || !slice_matches(slice_of(name), slash + 1)) continue;
    stpcpy(path + length, name);
    visit_path(path, visit, context);
  }
  os_folder_close(&folder);
  return !error || error == ENOENT || error == ENOTDIR || error == EACCES;
}

static bool is_device_node(const struct stat *status) {
  return S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode);
}

static bool is_accessible(const char *path) {
  return access(path, R_OK | W_OK) == 0;
}

// The time of change moves with every write, rename and change of permissions.
static void add_state(void *sum, const char *path, const struct stat *status) {
  uint64_t marks[] = {hash_bytes(path, strlen(path)),
                      status->st_dev,
                      status->st_ino,
                      status->st_rdev,
                      status->st_mode,
                      (uint64_t)status->st_size,
                      (uint64_t)status->st_ctim.tv_sec,
                      (uint64_t)status->st_ctim.tv_nsec};
  if (is_device_node(status)) {
    // Mere use can change the times of a node.
    marks[6] = is_accessible(path);
    marks[7] = 0;
  }
  *(uint64_t *)sum += hash_bytes(marks, sizeof marks);
}

uint64_t state_of_paths(const char *pattern) {
  uint64_t state = 0;
  // A state that is not known must equal no other.
  return visit_matches(pattern, add_state, &state) ? state : os_date_ns();
}

struct node_visitor {
  void (*visit)(void *context, const struct device_node *node);
  void *context;
};

static void name_group(gid_t number, char *name, size_t size) {
  char members[4096];
  struct group entry;
  struct group *found;
  if (getgrgid_r(number, &entry, members, sizeof members, &found) == 0 && found) {
    snprintf(name, size, "%s", found->gr_name);
  } else {
    snprintf(name, size, "%u", number);
  }
}

static void visit_if_node(void *context, const char *path, const struct stat *status) {
  const struct node_visitor *visitor = context;
  if (!is_device_node(status)) return;
  struct device_node node = {path, is_accessible(path), ""};
  // Nobody should be told to join root's group.
  if (status->st_gid != 0 && (status->st_mode & S_IRGRP) && (status->st_mode & S_IWGRP)) {
    name_group(status->st_gid, node.group, sizeof node.group);
  }
  visitor->visit(visitor->context, &node);
}

void os_visit_device_nodes(const char *pattern,
                           void (*visit)(void *context, const struct device_node *node),
                           void *context) {
  visit_matches(pattern, visit_if_node, &(struct node_visitor){visit, context});
}

// ---- The process

static int put_file(struct buffer *description, const char *path) {
  struct buffer text = {0};
  int error = os_read_file(path, 1 << 20, &text);
  if (!error) wire_put_bytes(description, text.data, text.size);
  buffer_free(&text);
  return error;
}

// A later container can be given the numbers of a dead one's namespaces, and inside its own it sees
// its cgroup as "/". The folders tell the two apart.
static void put_container(struct buffer *description) {
  static const char *const paths[] = {"/proc/thread-self/ns/cgroup",
                                      "/proc/thread-self/ns/ipc",
                                      "/proc/thread-self/ns/mnt",
                                      "/proc/thread-self/ns/net",
                                      "/proc/thread-self/ns/pid",
                                      "/proc/thread-self/ns/time",
                                      "/proc/thread-self/ns/user",
                                      "/proc/thread-self/ns/uts",
                                      "/",
                                      "/sys/fs/cgroup",
                                      "/sys/fs/cgroup/devices"};
  for (size_t i = 0; i < COUNT_OF(paths); i++) {
    struct os_file_state file = {.id = {0, 0}};
    os_examine_file(paths[i], &file);
    buffer_append(description, &file.id, sizeof file.id);
  }
}

static bool put_user(struct buffer *description) {
  gid_t groups[1024];
  int count = getgroups(COUNT_OF(groups), groups);
  if (count < 0) return false;
  wire_put_number(description, geteuid());
  wire_put_number(description, getegid());
  wire_put_bytes(description, groups, (size_t)count * sizeof *groups);
  return true;
}

static bool put_resources(struct buffer *description) {
  cpu_set_t processors[8] = {0};
  struct rlimit limits[2];
  if (sched_getaffinity(0, sizeof processors, processors) != 0) return false;
  if (getrlimit(RLIMIT_AS, &limits[0]) != 0 || getrlimit(RLIMIT_DATA, &limits[1]) != 0)
    return false;
  buffer_append(description, processors, sizeof processors);
  buffer_append(description, limits, sizeof limits);
  return true;
}

bool os_describe_process(struct buffer *description) {
  struct utsname system;
  if (uname(&system) != 0) return false;
  wire_put_string(description, system.nodename);
  if (put_file(description, "/proc/sys/kernel/random/boot_id") != 0) return false;
  int error = put_file(description, "/proc/self/cgroup");
  if (error && error != ENOENT) return false;
  put_container(description);
  return put_user(description) && put_resources(description) && !description->failed;
}

// ---- Libraries

const char *const os_loader_variables[] = {"LD_*", "GLIBC_TUNABLES", NULL};

bool os_visit_loader_paths(void (*visit)(const char *path)) {
  visit("/etc/ld.so.cache");
  visit("/etc/ld.so.preload");
  struct buffer folders = {0};
  bool is_known = os_library_folders(&folders);
  for (struct slice rest = buffer_slice(&folders); is_known && rest.length;) {
    visit(slice_split(&rest, '\0').start);
  }
  buffer_free(&folders);
  return is_known;
}

static int visit_library(struct dl_phdr_info *library, size_t size, void *visit) {
  (void)size;
  // The program and the kernel's own library have no path.
  if (strchr(library->dlpi_name, '/')) (*(void (**)(const char *))visit)(library->dlpi_name);
  return 0;
}

void os_visit_loaded_libraries(void (*visit)(const char *path)) {
  dl_iterate_phdr(visit_library, (void *)&visit);
}
