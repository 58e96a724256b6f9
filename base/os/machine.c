#include "base/os/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

#include "base/os/file.h"
#include "base/os/thread.h"

enum { MAX_TEXT = 8192 };

static uint64_t least(uint64_t left, uint64_t right) {
  return left < right ? left : right;
}

// Returns `text`, which is "" if the file is missing.
static char *read_in(const char *folder, const char *name, char *text, size_t size) {
  char path[PATH_MAX];
  os_print_path(path, "%s/%s", folder, name);
  os_read_start(path, text, size);
  return text;
}

// Reads up to two positive numbers. "max", "-1" and a missing file all give none.
static int read_numbers(const char *folder, const char *name, uint64_t numbers[2]) {
  char text[64];
  char *at = read_in(folder, name, text, sizeof text);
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
  char text[MAX_TEXT];
  if (strstr(read_in(folder, "memory.stat", text, sizeof text), "total_active_file ")) {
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
  char text[MAX_TEXT];
  uint64_t limit = UINT64_MAX;
  for (char *lines = read_in(root, "proc/self/cgroup", text, sizeof text); lines;) {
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
  return (unsigned)least(os_processor_count(), cgroup_processors(""));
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

static bool find_field(const char *text, const char *key, char *value, size_t size) {
  for (struct slice lines = slice_of(text); lines.length;) {
    struct slice line = slice_split(&lines, '\n');
    const char *colon = memchr(line.start, ':', line.length);
    if (!colon || !text_starts_with(line.start, key)) continue;
    const char *start = colon + strspn(colon, ": \t");
    snprintf(value, size, "%.*s", (int)(slice_end(line) - start), start);
    return true;
  }
  return false;
}

bool machine_read_field(const char *path, const char *key, char *value, size_t size) {
  char text[MAX_TEXT];
  os_read_start(path, text, sizeof text);
  return find_field(text, key, value, size);
}

// The kernel writes out one processor after another, for as long as it is read.
void machine_name_processor(char *model, char *vendor, size_t size) {
  char text[512];
  os_read_start("/proc/cpuinfo", text, sizeof text);
  find_field(text, "model name", model, size);
  find_field(text, "vendor_id", vendor, size);
}

// libc has asked the processor already, and in a virtual machine each question takes microseconds.
unsigned machine_x86_level(void) {
#ifdef __x86_64__
#define HAS CPU_FEATURE_ACTIVE
  if (!(HAS(SSSE3) && HAS(SSE4_1) && HAS(SSE4_2) && HAS(POPCNT))) return 0;
  if (!(HAS(AVX2) && HAS(FMA) && HAS(BMI1) && HAS(BMI2) && HAS(F16C) && HAS(MOVBE) && HAS(LZCNT)))
    return 1;
  return HAS(AVX512F) && HAS(AVX512VL) && HAS(AVX512BW) && HAS(AVX512DQ) && HAS(AVX512CD) ? 3 : 2;
#else
  return 0;
#endif
}
