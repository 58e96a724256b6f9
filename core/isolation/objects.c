#include "core/isolation/objects.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/os/environment.h"
#include "base/os/file.h"
#include "formats/params.h"

struct anydev_plugin_program {
  struct link *link;
  remote remote; // 0 until the worker has made it
  anydev_plugin_kernel *kernels;
};

// ---- Building

struct build {
  anydev_plugin_program *program;
  anydev_plugin_report_kernel report;
  void *context;
};

static void read_params(struct wire_reader *reply, size_t count, anydev_param *params,
                        const char **names) {
  for (size_t i = 0; i < count; i++) {
    params[i] = get_param(reply);
    names[i] = wire_get_string(reply);
  }
}

static anydev_status read_kernel(const struct build *build, struct wire_reader *reply) {
  anydev_plugin_kernel *kernel = calloc(1, sizeof *kernel);
  if (!kernel) return fail_slot_no_memory();
  kernel->link = build->program->link;
  kernel->next = build->program->kernels;
  build->program->kernels = kernel;

  anydev_param params[ANYDEV_MAX_ARGS];
  const char *names[ANYDEV_MAX_ARGS];
  anydev_plugin_kernel_info info = {sizeof info, wire_get_string(reply), .kernel = kernel};
  kernel->remote = wire_get_number(reply);
  size_t *numbers[] = {&info.param_count,       &info.max_group_size,    &info.local_memory_bytes,
                       &info.required_group[0], &info.required_group[1], &info.required_group[2]};
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    *numbers[i] = wire_get_number(reply);
  }
  kernel->has_params = wire_get_number(reply) != 0;
  if (info.param_count > ANYDEV_MAX_ARGS &&
      (kernel->has_params || info.param_count != ANYDEV_UNKNOWN_COUNT)) {
    return error_from_plugin(ANYDEV_ERROR_BUILD, "kernel \"%s\" has more than %d parameters",
                             info.name, ANYDEV_MAX_ARGS);
  }
  if (kernel->has_params) {
    read_params(reply, info.param_count, params, names);
    info.params = params;
    info.param_names = names;
  }
  snprintf(kernel->label.text, sizeof kernel->label.text, "kernel \"%.53s\"", info.name);
  return reply->failed ? ANYDEV_OK : build->report(build->context, &info);
}

static anydev_status read_program(void *context, struct wire_reader *reply) {
  const struct build *build = context;
  build->program->remote = wire_get_number(reply);
  while (reply->rest.length && !reply->failed) {
    TRY(read_kernel(build, reply));
  }
  return ANYDEV_OK;
}

// Includes are relative to the application's working directory, unless its user chose that.
static void put_folder(struct buffer *request) {
  char *folder = os_is_privileged() ? NULL : os_absolute_path(".");
  const char *text = folder ? folder : "/";
  operand_put(request, text, strlen(text) + 1);
  free(folder);
}

static anydev_status build_in_worker(struct build *build, const anydev_plugin_source *source) {
  struct channel *channel;
  TRY(question_begin(build->program->link, DO_PROGRAM_CREATE, &channel));
  put_folder(&channel->request);
  operand_put(&channel->request, source, sizeof *source);
  operand_put(&channel->request, source->options, strlen(source->options) + 1);
  buffer_append(&channel->request, source->data, source->size);
  return question_end(channel, ANYDEV_OK, read_program, build);
}

anydev_status proxy_program_create(anydev_plugin_device *proxy, const anydev_plugin_source *source,
                                   anydev_plugin_report_kernel report, void *context,
                                   anydev_plugin_program **program) {
  if (source->format == ANYDEV_FORMAT_HOST) {
    return error_from_plugin(ANYDEV_ERROR_UNSUPPORTED,
                             "the device is isolated, and host functions cannot run in its worker");
  }
  anydev_plugin_program *created = calloc(1, sizeof *created);
  if (!created) return fail_slot_no_memory();
  created->link = proxy_link(proxy);
  anydev_status status = build_in_worker(&(struct build){created, report, context}, source);
  if (status == ANYDEV_OK) {
    *program = created;
  } else {
    proxy_program_destroy(created);
  }
  return status;
}

void proxy_program_destroy(anydev_plugin_program *program) {
  if (program->remote) question_destroy(program->link, DO_PROGRAM_DESTROY, program->remote);
  for (anydev_plugin_kernel *kernel = program->kernels, *next; kernel; kernel = next) {
    next = kernel->next;
    free(kernel);
  }
  link_release(program->link);
  free(program);
}

// ---- Binaries and identities

struct reports {
  anydev_plugin_report_binary report;
  void *context;
};

static anydev_status read_reports(void *context, struct wire_reader *reply) {
  const struct reports *reports = context;
  while (reply->rest.length && !reply->failed) {
    struct slice bytes = wire_get_bytes(reply);
    TRY(reports->report(reports->context, bytes.start, bytes.length));
  }
  return ANYDEV_OK;
}

anydev_status proxy_program_binary(anydev_plugin_program *program,
                                   anydev_plugin_report_binary report, void *context) {
  return question_ask(program->link, DO_PROGRAM_BINARY, BYTES_OF(program->remote), read_reports,
                      &(struct reports){report, context});
}

anydev_status proxy_build_identity(anydev_plugin_device *proxy, anydev_format format,
                                   anydev_plugin_report_binary report, void *context) {
  return proxy_ask(proxy, DO_BUILD_IDENTITY, BYTES_OF(format), read_reports,
                   &(struct reports){report, context});
}

// ---- Images

static anydev_status read_support(void *context, struct wire_reader *reply) {
  anydev_image_support *support = context;
  support->access = (unsigned)wire_get_number(reply);
  support->max_width = wire_get_number(reply);
  support->max_height = wire_get_number(reply);
  support->max_depth = wire_get_number(reply);
  return ANYDEV_OK;
}

anydev_status proxy_image_support(anydev_plugin_device *proxy, const anydev_image_desc *desc,
                                  anydev_image_support *support) {
  return proxy_ask(proxy, DO_IMAGE_SUPPORT, BYTES_OF(*desc), read_support, support);
}

anydev_status proxy_image_create(anydev_plugin_device *proxy, const anydev_image_info *info,
                                 anydev_plugin_image **image) {
  anydev_plugin_image *created = malloc(sizeof *created);
  if (!created) return fail_slot_no_memory();
  struct link *link = proxy_link(proxy);
  uint64_t made = 0;
  anydev_status status = question_ask(link, DO_IMAGE_CREATE, BYTES_OF(*info), read_number, &made);
  *created = (anydev_plugin_image){link, made};
  if (status == ANYDEV_OK) {
    *image = created;
  } else {
    link_release(link);
    free(created);
  }
  return status;
}

void proxy_image_destroy(anydev_plugin_image *image) {
  question_destroy(image->link, DO_IMAGE_DESTROY, image->remote);
  link_release(image->link);
  free(image);
}
