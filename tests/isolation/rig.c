#include "isolation/rig.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

const char kernels_source[] =
    "kernel void add(global uint *words, uint step) { words[get_global_id(0)] += step; }\n"
    "kernel void scribble(global uint *words) { ((global volatile uint *)(ulong)words[0])[2] = 1; "
    "}\n"
    "kernel void spin(global volatile uint *words) { while (words[0] != 12345) words[1]++; }\n"
    "kernel void slow(global volatile uint *words) { while (words[0] == 0) {} }\n";

anydev_device *isolated_device(const char *settings) {
  use_config(format("[anydev]\nisolate = apart\n%s\n[plugin apart]\npath = " ABORTING_PLUGIN
                    "\nwraps = " PLUGIN_FOLDER "/libanydev_%s.so\n",
                    settings, getenv("BACKEND")));
  return device_named("apart:0");
}

anydev_program *build_kernels(anydev_device *device) {
  anydev_program *program;
  ASSERT_OK(
      anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, kernels_source, 0, NULL, &program));
  return program;
}

anydev_status launch_add(anydev_queue *queue, anydev_program *program, void *words, uint32_t step) {
  anydev_kernel *kernel;
  TRY(anydev_kernel_get(program, "add", &kernel));
  anydev_range range = anydev_range_1d(COUNT);
  anydev_arg args[] = {ANYDEV_PTR(words), ANYDEV_VALUE(step)};
  return anydev_launch(queue, kernel, &range, args, 2);
}

anydev_status launch_one(anydev_queue *queue, anydev_program *program, const char *name,
                         void *words) {
  anydev_kernel *kernel;
  TRY(anydev_kernel_get(program, name, &kernel));
  anydev_range range = anydev_range_1d(1);
  anydev_arg arg = ANYDEV_PTR(words);
  return anydev_launch(queue, kernel, &range, &arg, 1);
}

void assert_works(anydev_device *device) {
  anydev_queue *queue = anydev_default_queue(device);
  anydev_program *program = build_kernels(device);
  void *words = allocate(device, ANYDEV_MEMORY_DEVICE, BYTES);
  uint32_t results[COUNT];
  ASSERT_OK(anydev_fill(queue, words, &(uint32_t){40}, sizeof(uint32_t), BYTES));
  ASSERT_OK(launch_add(queue, program, words, 2));
  ASSERT_OK(anydev_copy(queue, results, words, BYTES));
  ASSERT_OK(anydev_device_sync(device));
  ck_assert(results[0] == 42 && results[COUNT - 1] == 42);
  ASSERT_OK(anydev_free(words));
  ASSERT_OK(anydev_program_destroy(program));
}

// ---- Processes

// 0 if there is no such process, or it has ended.
static pid_t parent_of(const char *process) {
  char text[512];
  snprintf(text, sizeof text, "/proc/%s/stat", process);
  FILE *file = fopen(text, "re");
  const char *rest = file && fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
  if (file) fclose(file);
  return rest && rest[2] != 'Z' ? (pid_t)strtol(rest + 4, NULL, 10) : 0;
}

static bool is_worker(const char *process) {
  char path[300];
  char target[PATH_MAX] = "";
  snprintf(path, sizeof path, "/proc/%s/exe", process);
  return readlink(path, target, sizeof target - 1) > 0 && strstr(target, "anydev-worker");
}

pid_t child_of(pid_t parent) {
  DIR *folder = opendir("/proc");
  pid_t found = 0;
  for (const struct dirent *entry; !found && (entry = readdir(folder));) {
    if (parent_of(entry->d_name) == parent && is_worker(entry->d_name)) {
      found = (pid_t)strtol(entry->d_name, NULL, 10);
    }
  }
  closedir(folder);
  return found;
}

pid_t find_worker(void) {
  pid_t supervisor = child_of(getpid());
  pid_t worker = supervisor ? child_of(supervisor) : 0;
  ck_assert(worker);
  return worker;
}

void wait_until_gone(pid_t process) {
  const char *name = format("%d", process);
  while (parent_of(name)) {
    usleep(1000);
  }
}

size_t count_open_files(void) {
  DIR *folder = opendir("/proc/self/fd");
  size_t count = 0;
  while (readdir(folder)) {
    count++;
  }
  closedir(folder);
  return count;
}

size_t count_mappings(const char *mention) {
  FILE *file = fopen("/proc/self/maps", "re");
  size_t count = 0;
  for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
    count += strstr(line, mention) != NULL;
  }
  fclose(file);
  return count;
}
