#include "plugins/cpu/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_TEXT = 8192 };

static uint64_t least(uint64_t left, uint64_t right) {
  return left < right ? left : right;
}

// As much of the file as fits, or "". With stdio, a shortage of memory would look like a missing
// file, and so like no limit.
static char *read_start(const char *path, char *text, size_t size) {
  size_t length = 0;
  int file = open(path, O_RDONLY | O_CLOEXEC);
  for (ssize_t count; file >= 0 && (count = read(file, text + length, size - 1 - length)) > 0;) {
    length += (size_t)count;
  }
  if (file >= 0) close(file);
  text[length] = '\0';
  return text;
}

// Reads up to two positive numbers. "max", "-1" and a missing file all give none.
static int read_numbers(const char *folder, const char *name, uint64_t numbers[2]) {
  char path[PATH_MAX + 32];
  char text[64];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  char *at = read_start(path, text, sizeof text);
  int count = 0;
  for (long long number; count < 2 && (number = strtoll(at, &at, 10)) > 0;) {
    numbers[count++] = (uint64_t)number;
  }
  return count;
}

static uint64_t read_processor_limit(const char *folder) {
  uint64_t quota[2];
  uint64_t period[2];
  if (read_numbers(folder, "cpu.max", quota) == 2) {
    period[0] = quota[1];
  } else if (!read_numbers(folder, "cpu.cfs_quota_us", quota) ||
             !read_numbers(folder, "cpu.cfs_period_us", period)) {
    return UINT64_MAX;
  }
  return (quota[0] + period[0] - 1) / period[0];
}

static uint64_t read_memory_limit(const char *folder) {
  uint64_t limit[2];
  bool is_limited = read_numbers(folder, "memory.max", limit) ||
                    read_numbers(folder, "memory.limit_in_bytes", limit);
  return is_limited ? limit[0] : UINT64_MAX;
}

// The number on the line "key number", or 0.
static uint64_t statistic(const char *text, const char *key) {
  size_t length = strlen(key);
  for (const char *at = text; (at = strstr(at, key)); at += length) {
    if ((at == text || at[-1] == '\n') && at[length] == ' ') return strtoull(at + length, NULL, 10);
  }
  return 0;
}

// The caches that the kernel drops before it refuses memory. Its counts "file" and "cache" would
// include tmpfs, which it cannot drop. In version 1, only the totals include the children.
static uint64_t read_reclaimable(const char *folder) {
  char path[PATH_MAX + 32];
  char text[MAX_TEXT];
  snprintf(path, sizeof path, "%s/memory.stat", folder);
  if (strstr(read_start(path, text, sizeof text), "total_active_file ")) {
    return statistic(text, "total_active_file") + statistic(text, "total_inactive_file");
  }
  return statistic(text, "active_file") + statistic(text, "inactive_file") +
         statistic(text, "slab_reclaimable");
}

static uint64_t read_memory_left(const char *folder) {
  uint64_t limit = read_memory_limit(folder);
  if (limit == UINT64_MAX) return limit;
  uint64_t used[2] = {0};
  if (!read_numbers(folder, "memory.current", used)) {
    read_numbers(folder, "memory.usage_in_bytes", used);
  }
  return limit - least(limit, used[0] - least(used[0], read_reclaimable(folder)));
}

static bool lists_controller(char *list, const char *controller) {
  for (const char *name; (name = strsep(&list, ","));) {
    if (strcmp(name, controller) == 0) return true;
  }
  return false;
}

// A container may be told a path that it cannot see. Its own limits are then at the top.
static uint64_t cgroup_limit(const char *root, const char *controller,
                             uint64_t (*read_limit)(const char *folder)) {
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%s/proc/self/cgroup", root);
  char text[MAX_TEXT];
  uint64_t limit = UINT64_MAX;
  for (char *lines = read_start(folder, text, sizeof text); lines;) {
    char *rest = strsep(&lines, "\n");
    strsep(&rest, ":");
    char *controllers = strsep(&rest, ":");
    if (!rest || (*controllers && !lists_controller(controllers, controller))) continue;
    size_t top = strlen(root) + strlen("/sys/fs/cgroup/") + (*controllers ? strlen(controller) : 0);
    snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, *controllers ? controller : "",
             rest);
    for (char *end = strchr(folder, '\0'); end && end >= folder + top; end = strrchr(folder, '/')) {
      *end = '\0';
      limit = least(limit, read_limit(folder));
    }
  }
  return limit;
}

uint64_t cgroup_processors(const char *root) {
  return cgroup_limit(root, "cpu", read_processor_limit);
}

uint64_t cgroup_memory_bytes(const char *root) {
  return cgroup_limit(root, "memory", read_memory_limit);
}

uint64_t cgroup_available_bytes(const char *root) {
  return cgroup_limit(root, "memory", read_memory_left);
}

unsigned machine_processors(void) {
  cpu_set_t masks[8]; // one holds 1,024 processors, and the kernel refuses a mask that is too short
  bool has_mask = sched_getaffinity(0, sizeof masks, masks) == 0;
  long count = has_mask ? CPU_COUNT_S(sizeof masks, masks) : sysconf(_SC_NPROCESSORS_ONLN);
  return (unsigned)least(count > 0 ? (uint64_t)count : 1, cgroup_processors(""));
}

uint64_t machine_memory_bytes(void) {
  return least((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
               cgroup_memory_bytes(""));
}

uint64_t machine_available_bytes(void) {
  char kibibytes[32];
  if (!machine_read_field("/proc/meminfo", "MemAvailable", kibibytes, sizeof kibibytes)) {
    return UINT64_MAX;
  }
  return least(strtoull(kibibytes, NULL, 10) << 10, cgroup_available_bytes(""));
}

bool machine_read_field(const char *path, const char *key, char *value, size_t size) {
  char text[MAX_TEXT];
  for (char *lines = read_start(path, text, sizeof text); lines;) {
    const char *line = strsep(&lines, "\n");
    const char *colon = strchr(line, ':');
    if (!colon || strncmp(line, key, strlen(key)) != 0) continue;
    snprintf(value, size, "%s", colon + strspn(colon, ": \t"));
    return true;
  }
  return false;
}

#if defined(__x86_64__)

#define AVX2_OPTIONS "-mtune=native", "-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt"

unsigned machine_isa_level(void) {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt")) return 0;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2")) {
    return 1;
  }
  bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                    __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return has_avx512 ? 3 : 2;
}

const char *const *machine_isa_options(unsigned level) {
  static const char *const options[][11] = {
      {NULL},
      {"-msse4.2", "-mpopcnt"},
      {AVX2_OPTIONS},
      {AVX2_OPTIONS, "-mavx512f", "-mavx512vl", "-mavx512bw", "-mavx512dq"},
  };
  return options[level];
}

#else

unsigned machine_isa_level(void) {
  return 0;
}

const char *const *machine_isa_options(unsigned level) {
  static const char *const none[] = {NULL};
  (void)level;
  return none;
}

#endif
