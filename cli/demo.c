// `anydev demo`: on each device, a kernel writes every index into shared memory, and the host
// checks them.
#include <string.h>

#include "base/escape.h"
#include "base/os/forked_worker.h"
#include "cli/command.h"
#include "cli/json.h"
#include "demo_kernels.h"

enum { COUNT = 4096, TIMEOUT_SECONDS = 120 };

static int write_index(const anydev_host_share *share) {
  uint32_t *out = share->args[0];
  for (size_t i = share->begin[0]; i < share->end[0]; i++) {
    out[i] = (uint32_t)i;
  }
  return 0;
}

struct trial {
  anydev_device *device;
  const char *method;
  anydev_program *program; // NULL if the device runs none of our kernels
  uint32_t *values;
  char wrong_value[80];
};

static anydev_status create_program(struct trial *trial) {
  uint32_t formats = anydev_device_get_info(trial->device)->formats;
  if (formats & ANYDEV_FORMAT_BIT(OWN_KERNELS_FORMAT)) {
    trial->method = "OpenCL C kernel";
    return anydev_program_create(trial->device, OWN_KERNELS_FORMAT, demo_kernels, demo_kernels_size,
                                 NULL, &trial->program);
  }
  if (formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_HOST)) {
    static const anydev_host_kernel kernel = {
        .struct_size = sizeof kernel, .name = "write_index", .function = write_index};
    trial->method = "host function, as it takes no OpenCL C";
    return anydev_program_create(trial->device, ANYDEV_FORMAT_HOST, &kernel, sizeof kernel, NULL,
                                 &trial->program);
  }
  trial->method = "copies only, as it takes no OpenCL C";
  return ANYDEV_OK;
}

static anydev_status launch_kernel(const struct trial *trial, anydev_queue *queue) {
  anydev_kernel *kernel;
  TRY(anydev_kernel_get(trial->program, "write_index", &kernel));
  anydev_range range = anydev_range_1d(COUNT);
  anydev_arg args[] = {ANYDEV_PTR(trial->values)};
  return anydev_launch(queue, kernel, &range, args, COUNT_OF(args));
}

static anydev_status copy_through_device(const struct trial *trial, anydev_queue *queue) {
  uint32_t indices[COUNT];
  write_index(&(anydev_host_share){.end = {COUNT}, .args = (void *[]){indices}});
  void *middle;
  anydev_status status = anydev_alloc(trial->device, ANYDEV_MEMORY_DEVICE, sizeof indices, &middle);
  if (status == ANYDEV_OK) status = anydev_copy(queue, middle, indices, sizeof indices);
  if (status == ANYDEV_OK) status = anydev_copy(queue, trial->values, middle, sizeof indices);
  anydev_free(middle);
  return status;
}

// Returns what went wrong, or NULL.
static const char *run_trial(struct trial *trial) {
  anydev_queue *queue = anydev_default_queue(trial->device);
  void *memory;
  size_t size = COUNT * sizeof *trial->values;
  if (!queue || create_program(trial) ||
      anydev_alloc(trial->device, ANYDEV_MEMORY_SHARED, size, &memory)) {
    return anydev_last_error();
  }
  trial->values = memset(memory, 0xff, size);
  if (trial->program ? launch_kernel(trial, queue) : copy_through_device(trial, queue)) {
    return anydev_last_error();
  }
  if (anydev_queue_sync(queue)) return anydev_last_error();
  for (uint32_t i = 0; i < COUNT; i++) {
    if (trial->values[i] == i) continue;
    snprintf(trial->wrong_value, sizeof trial->wrong_value, "element %u is %u", i,
             trial->values[i]);
    return trial->wrong_value;
  }
  return NULL;
}

// ---- A process for each device, so that one driver's crash or exit spoils only its own result

struct result {
  bool is_forked; // the driver was probed inline, and works only in this process
  bool ran_kernel;
  const char *method; // a literal, which is at the same place on both sides of a fork
  char problem[8192];
};

static struct result try_device(anydev_device *device) {
  struct trial trial = {.device = device};
  const char *problem = run_trial(&trial);
  struct result result = {.ran_kernel = !problem && trial.program, .method = trial.method};
  snprintf(result.problem, sizeof result.problem, "%s", problem ? problem : "");
  anydev_free(trial.values);
  anydev_program_destroy(trial.program);
  return result;
}

static void serve(int channel, const void *context) {
  anydev_device *device = (anydev_device *)context;
  struct result result = {.is_forked = true};
  if (anydev_device_available_memory(device, &(uint64_t){0}) != ANYDEV_ERROR_FORKED) {
    result = try_device(device);
  }
  channel_send(channel, &result, sizeof result);
}

static struct result try_in_worker(anydev_device *device) {
  struct worker worker = {0};
  struct result result;
  if (worker_start(&worker, serve, device) &&
      worker_receive(&worker, &result, sizeof result, TIMEOUT_SECONDS) &&
      worker_finish(&worker, TIMEOUT_SECONDS)) {
    return result.is_forked ? try_device(device) : result;
  }
  result = (struct result){0};
  snprintf(result.problem, sizeof result.problem, "%s: %s", anydev_device_get_info(device)->id,
           worker.fate);
  return result;
}

// ---- Reporting

static void write_result(const anydev_device_info *info, const struct result *result) {
  json_object(NULL);
  json_string("id", info->id);
  json_string("name", info->name);
  json_bool("passed", !result->problem[0]);
  json_bool("ran_kernel", result->ran_kernel);
  json_string("error", result->problem[0] ? result->problem : NULL);
  json_end();
}

static void print_result(const anydev_device_info *info, const struct result *result) {
  printf("%s  %s  ", result->problem[0] ? "FAILED" : "ok    ", info->id);
  print_text(stdout, info->name);
  if (!result->problem[0]) printf(": %d values verified (%s)", COUNT, result->method);
  putchar('\n');
  if (result->problem[0]) report_failure("%s", result->problem);
}

enum exit_code run_demo(const struct request *request) {
  anydev_device *any;
  if (anydev_device_find(request->selector, &any)) return report_last_error();
  if (request->json) {
    json_object(NULL);
    json_array("devices");
  }
  enum exit_code code = EXIT_OK;
  for (int i = 0; i < request->device_count; i++) {
    const anydev_device_info *info = anydev_device_get_info(request->devices[i]);
    struct result result = try_in_worker(request->devices[i]);
    if (result.problem[0]) code = EXIT_FAILED;
    (request->json ? write_result : print_result)(info, &result);
  }
  json_end_all();
  return code;
}
