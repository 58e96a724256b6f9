#include "core/isolation/helper/objects.h"

#include <stdlib.h>

#include "base/wire.h"
#include "core/common/sized.h"
#include "core/isolation/helper/progress.h"
#include "core/probe/inquiry.h"
#include "core/probe/request.h"
#include "formats/params.h"

// ---- The device

static void put_list(struct buffer *results, const char *const *list) {
  for (; list && *list; list++) {
    if (**list) wire_put_string(results, *list);
  }
  wire_put_string(results, "");
}

static void put_portrait(struct buffer *results) {
  const anydev_plugin *table = worker.table;
  uint64_t traits = progress_is_exact() ? TRACKS_EXACTLY : 0;
  if (table->launch) traits |= HAS_KERNELS;
  if (table->launch_offset) traits |= HAS_OFFSET;
  if (table->graph_create && table->queue_create) traits |= HAS_GRAPHS;
  if (table->image_create) traits |= HAS_IMAGES;
  if (table->targets) traits |= HAS_TARGETS;
  if (table->build_identity) traits |= HAS_IDENTITY;
  wire_put_number(results, traits);
  wire_put_number(results, worker.plugin.file.size);
  wire_put_number(results, worker.plugin.file.modified_ns);
  put_list(results, table->targets ? table->targets(worker.device) : NULL);
  put_list(results, table->variables);
}

// A plugin may keep its settings and the device's info for good.
anydev_status serve_open(struct job *job) {
  static struct buffer operands;
  static struct section section;
  static struct record listed;
  buffer_append(&operands, job->operands, (size_t)(job->end - job->operands));
  struct wire_reader reader = {buffer_slice(&operands), false};
  struct slice settings = wire_get_bytes(&reader);
  const char *id = wire_get_string(&reader);
  if (!request_get(settings, &section, &(struct request){0}) ||
      !answer_next(&reader.rest, RECORD_DEVICE, &listed)) {
    return fail_no_memory();
  }
  anydev_device_info *info = &listed.device.info;
  info->struct_size = sizeof *info;
  info->id = id;
  info->backend = section.name;
  info->duplicate_of = -1;
  inquiry_init_plugin(&worker.plugin, &section);
  TRY(plugin_require(&worker.plugin));
  worker.table = &worker.plugin.table;
  TRY(slot_result(
      worker.table->open(&worker.plugin.host, listed.device.key, info, &worker.device)));
  put_portrait(job->results);
  return ANYDEV_OK;
}

// ---- Programs

static const char *or_empty(const char *text) {
  return text ? text : "";
}

static anydev_status put_kernel(void *results, const anydev_plugin_kernel_info *reported) {
  anydev_plugin_kernel_info info;
  sized_read(&info, sizeof info, reported);
  wire_put_string(results, or_empty(info.name));
  uint64_t numbers[] = {(uintptr_t)info.kernel,  info.param_count,       info.max_group_size,
                        info.local_memory_bytes, info.required_group[0], info.required_group[1],
                        info.required_group[2],  info.params != NULL};
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    wire_put_number(results, numbers[i]);
  }
  for (size_t i = 0; info.params && i < MIN(info.param_count, ANYDEV_MAX_ARGS); i++) {
    anydev_param param = info.params[i];
    param.type_name = or_empty(param.type_name);
    put_param(results, &param);
    wire_put_string(results, or_empty(info.param_names ? info.param_names[i] : NULL));
  }
  return ANYDEV_OK;
}

static const char *take_string(struct job *job) {
  return operand_take(&job->operands, strlen(job->operands) + 1);
}

// The data ends the request, and so has a NUL after it.
anydev_status serve_program_create(struct job *job) {
  if (!os_enter_folder(take_string(job))) os_enter_folder("/");
  anydev_plugin_source *source = TAKE(&job->operands, anydev_plugin_source);
  source->options = take_string(job);
  source->data = job->operands;
  struct buffer kernels = {0};
  anydev_plugin_program *program = NULL;
  anydev_status status =
      worker.table->program_create(worker.device, source, put_kernel, &kernels, &program);
  wire_put_number(job->results, (uintptr_t)program);
  buffer_append(job->results, kernels.data, kernels.size);
  job->results->failed |= kernels.failed;
  buffer_free(&kernels);
  return slot_result(status);
}

anydev_status serve_program_destroy(struct job *job) {
  worker.table->program_destroy(*TAKE(&job->operands, void *));
  return ANYDEV_OK;
}

static anydev_status put_report(void *results, const void *data, size_t size) {
  wire_put_bytes(results, data, size);
  return ANYDEV_OK;
}

anydev_status serve_program_binary(struct job *job) {
  anydev_plugin_program *program = *TAKE(&job->operands, void *);
  return slot_result(worker.table->program_binary(program, put_report, job->results));
}

anydev_status serve_build_identity(struct job *job) {
  anydev_format format = *TAKE(&job->operands, anydev_format);
  return slot_result(worker.table->build_identity(worker.device, format, put_report, job->results));
}

// ---- Images

anydev_status serve_image_support(struct job *job) {
  const anydev_image_desc *desc = TAKE(&job->operands, anydev_image_desc);
  anydev_image_support support = {.struct_size = sizeof support};
  TRY(slot_result(worker.table->image_support(worker.device, desc, &support)));
  wire_put_number(job->results, support.access);
  wire_put_number(job->results, support.max_width);
  wire_put_number(job->results, support.max_height);
  wire_put_number(job->results, support.max_depth);
  return ANYDEV_OK;
}

anydev_status serve_image_create(struct job *job) {
  const anydev_image_info *info = TAKE(&job->operands, anydev_image_info);
  anydev_plugin_image *image = NULL;
  TRY(slot_result(worker.table->image_create(worker.device, info, &image)));
  wire_put_number(job->results, (uintptr_t)image);
  return ANYDEV_OK;
}

anydev_status serve_image_destroy(struct job *job) {
  worker.table->image_destroy(*TAKE(&job->operands, void *));
  return ANYDEV_OK;
}
