// `anydev demo`: on each device, a kernel writes every index into shared memory, and the host
// checks them.
#include <string.h>

#include "command.h"
#include "json.h"
#include "text.h"

enum { COUNT = 4096 };

static const char source[] =
    "kernel void write_index(global uint *out) {\n"
    "  out[get_global_id(0)] = (uint)get_global_id(0);\n"
    "}\n";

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
  if (formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C)) {
    trial->method = "OpenCL C kernel";
    return anydev_program_create(trial->device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL,
                                 &trial->program);
  }
  if (formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_HOST)) {
    static const anydev_host_kernel kernel = {
        .struct_size = sizeof kernel, .name = "write_index", .function = write_index};
    trial->method = "host function, as there is no compiler";
    return anydev_program_create(trial->device, ANYDEV_FORMAT_HOST, &kernel, sizeof kernel, NULL,
                                 &trial->program);
  }
  trial->method = "copies only, as it takes no OpenCL C";
  return ANYDEV_OK;
}

static anydev_status launch_kernel(const struct trial *trial, anydev_queue *queue) {
  anydev_kernel *kernel;
  anydev_status status = anydev_kernel_get(trial->program, "write_index", &kernel);
  if (status != ANYDEV_OK) return status;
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

static void write_result(struct json *json, const struct trial *trial, const char *problem) {
  const anydev_device_info *info = anydev_device_get_info(trial->device);
  json_open(json, NULL, '{');
  json_string(json, "id", info->id);
  json_string(json, "name", info->name);
  json_bool(json, "passed", !problem);
  json_bool(json, "ran_kernel", !problem && trial->program);
  json_string(json, "error", problem);
  json_close(json, '}');
}

static void print_result(const struct trial *trial, const char *problem) {
  const anydev_device_info *info = anydev_device_get_info(trial->device);
  printf("%s  %s  ", problem ? "FAILED" : "ok    ", info->id);
  print_text(stdout, info->name);
  if (!problem) printf(": %d values verified (%s)", COUNT, trial->method);
  putchar('\n');
  fflush(stdout);
  if (!problem) return;
  fputs("anydev: ", stderr);
  print_lines(stderr, problem);
  fputc('\n', stderr);
}

enum exit_code run_demo(const struct request *request) {
  anydev_device *any;
  if (anydev_device_find(request->selector, &any)) return report_last_error();
  struct json json = {0};
  if (request->json) {
    json_open(&json, NULL, '{');
    json_open(&json, "devices", '[');
  }
  enum exit_code code = EXIT_OK;
  for (int i = 0; i < request->device_count; i++) {
    struct trial trial = {.device = request->devices[i]};
    const char *problem = run_trial(&trial);
    if (problem) code = EXIT_FAILED;
    if (request->json) {
      write_result(&json, &trial, problem);
    } else {
      print_result(&trial, problem);
    }
    anydev_free(trial.values);
    anydev_program_destroy(trial.program);
  }
  if (request->json) {
    json_close(&json, ']');
    json_close(&json, '}');
  }
  return code;
}
