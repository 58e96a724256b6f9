#include "core/program/program.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/os/clock.h"
#include "base/text.h"
#include "core/cache/cache.h"
#include "core/common/app_state.h"
#include "core/common/error.h"
#include "core/common/log.h"
#include "core/common/sized.h"
#include "core/discovery/device.h"
#include "core/program/binary.h"
#include "core/queue/timeline.h"
#include "core/trace/trace.h"

// ---- Kernels

static const char *type_name_of(const anydev_param *param) {
  return param->type_name ? param->type_name : "";
}

anydev_status kernel_set_params(anydev_kernel *kernel, const anydev_param *params, size_t count) {
  size_t size = count * sizeof *params + 1;
  for (size_t i = 0; i < count; i++) {
    size += strlen(type_name_of(&params[i])) + 1;
  }
  anydev_param *copies = malloc(size);
  if (!copies) return fail_no_memory();
  char *names = (char *)(copies + count);
  for (size_t i = 0; i < count; i++) {
    copies[i] = (anydev_param){params[i].kind, params[i].size, names, 0};
    names = stpcpy(names, type_name_of(&params[i])) + 1;
  }
  free((void *)kernel->info.params);
  kernel->info.params = copies;
  kernel->info.param_count = count;
  return ANYDEV_OK;
}

anydev_kernel *program_find_kernel(const anydev_program *program, const char *name) {
  anydev_kernel *kernel = program->kernels;
  while (kernel && strcmp(kernel->info.name, name) != 0) {
    kernel = kernel->next;
  }
  return kernel;
}

static anydev_status add_kernel(anydev_program *program,
                                const anydev_plugin_kernel_info *reported) {
  anydev_plugin_kernel_info info;
  sized_read(&info, sizeof info, reported);
  const char *id = program->device->info.id;
  if (!info.name)
    return fail(ANYDEV_ERROR_BACKEND, "%s: the plugin reported a nameless kernel", id);
  if (program_find_kernel(program, info.name)) {
    return fail(ANYDEV_ERROR_BUILD, "%s: two kernels are named \"%s\"", id, info.name);
  }
  if (info.params && info.param_count > ANYDEV_MAX_ARGS) {
    return fail(ANYDEV_ERROR_BUILD, "%s: kernel \"%s\" has more than %d parameters", id, info.name,
                ANYDEV_MAX_ARGS);
  }
  size_t name_size = strlen(info.name) + 1;
  anydev_kernel *kernel = malloc(sizeof *kernel + name_size);
  if (!kernel) return fail_no_memory();
  *kernel = (anydev_kernel){.device = program->device, .info = info};
  kernel->info.name = memcpy(kernel + 1, info.name, name_size);
  kernel->info.params = NULL;
  *program->kernels_end = kernel;
  program->kernels_end = &kernel->next;
  return info.params ? kernel_set_params(kernel, info.params, info.param_count) : ANYDEV_OK;
}

anydev_status anydev_kernel_get(anydev_program *program, const char *name, anydev_kernel **kernel) {
  if (!kernel) return fail_null("kernel");
  *kernel = NULL;
  REQUIRE_HANDLE(program);
  if (!name) return fail_null("name");
  *kernel = program_find_kernel(program, name);
  if (*kernel) return ANYDEV_OK;
  struct suggestion suggestion = {.word = slice_of(name)};
  for (const anydev_kernel *other = program->kernels; other; other = other->next) {
    suggestion_offer(&suggestion, other->info.name);
  }
  const char *id = program->device->info.id;
  if (!suggestion.nearest) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: no kernel \"%s\": the program has none", id,
                name);
  }
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
              "%s: the program has no kernel \"%s\"; the nearest is \"%s\"", id, name,
              suggestion.nearest);
}

anydev_status anydev_kernel_get_info(const anydev_kernel *kernel, anydev_kernel_info *info) {
  REQUIRE_HANDLE(kernel);
  if (!info) return fail_null("info");
  if (info->struct_size < sizeof info->struct_size) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: info->struct_size is not set", __func__);
  }
  const anydev_plugin_kernel_info *own = &kernel->info;
  anydev_kernel_info known = {.struct_size = sizeof known,
                              .name = own->name,
                              .param_count = own->param_count,
                              .params = own->params,
                              .max_group_size = kernel_group_limit(kernel),
                              .local_memory_bytes = own->local_memory_bytes};
  memcpy(known.required_group, own->required_group, sizeof known.required_group);
  sized_write(info, &known);
  return ANYDEV_OK;
}

// ---- Programs

static void free_binary(struct slice *binary) {
  if (binary) free((void *)binary->start);
  free(binary);
}

static void free_program(anydev_program *program) {
  for (anydev_kernel *kernel = program->kernels, *next; kernel; kernel = next) {
    next = kernel->next;
    free((void *)kernel->info.params);
    free(kernel);
  }
  free_binary(atomic_load_explicit(&program->binary, memory_order_acquire));
  free(program);
}

static void destroy(struct deferred *deferred) {
  anydev_program *program = CONTAINER_OF(deferred, anydev_program, deferred);
  CALL_VOID_SLOT(program->device, program_destroy, program->native);
  free_program(program);
}

anydev_status anydev_program_destroy(anydev_program *program) {
  if (program) timeline_defer(program->device, &program->deferred, destroy);
  return ANYDEV_OK;
}

struct reception {
  anydev_program *program;
  anydev_status status; // kept here too, in case the plugin ignores what we return
};

static anydev_status receive_kernel(void *context, const anydev_plugin_kernel_info *info) {
  struct reception *reception = context;
  if (reception->status == ANYDEV_OK) reception->status = add_kernel(reception->program, info);
  return reception->status;
}

anydev_status program_build(anydev_device *device, const anydev_plugin_source *source,
                            anydev_program **program) {
  anydev_program *created = calloc(1, sizeof *created);
  if (!created) return fail_no_memory();
  created->device = device;
  created->kernels_end = &created->kernels;
  struct reception reception = {created, ANYDEV_OK};
  anydev_status status = CALL_SLOT(device, program_create, device->native, source, receive_kernel,
                                   &reception, &created->native);
  if (status == ANYDEV_OK && reception.status == ANYDEV_OK) {
    *program = created;
    return ANYDEV_OK;
  }
  if (status == ANYDEV_OK) CALL_VOID_SLOT(device, program_destroy, created->native);
  free_program(created);
  if (reception.status == ANYDEV_OK) return device_fail(device, status);
  error_forget_from_plugin();
  return reception.status;
}

static anydev_status build_text(anydev_device *device, anydev_plugin_source source,
                                anydev_program **program) {
  const char *id = device->info.id;
  struct slice text = {source.data, source.size ? source.size : strlen(source.data)};
  // `sizeof` a string counts its NUL, and editors on Windows start files with a byte order mark.
  while (text.length && text.start[text.length - 1] == '\0') {
    text.length--;
  }
  slice_skip(&text, "\xef\xbb\xbf");
  if (text.length == 0) return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: the source is empty", id);
  if (slice_has(text, '\0')) {
    return fail(ANYDEV_ERROR_BUILD, "%s: the source has a NUL byte: it is UTF-16 or not text", id);
  }
  char *copy = slice_copy(text);
  if (!copy) return fail_no_memory();
  source.data = copy;
  source.size = text.length;
  anydev_status status = cache_build(device, &source, program);
  free(copy);
  return status;
}

anydev_status program_load_saved(anydev_device *device, anydev_plugin_source source,
                                 anydev_program **program) {
  struct saved_program saved;
  TRY(binary_open(device, source.data, source.size, &saved));
  source.data = saved.payload.start;
  source.size = saved.payload.length;
  TRY(program_build(device, &source, program));
  anydev_status status = binary_restore_params(&saved, *program);
  if (status == ANYDEV_OK) return status;
  destroy(&(*program)->deferred);
  *program = NULL;
  return status;
}

static anydev_status read_host_kernel(const char *id, const void *given,
                                      anydev_host_kernel *kernel) {
  if (sized_asks_for_more(sizeof *kernel, given)) return fail_newer_field(anydev_host_kernel);
  sized_read(kernel, sizeof *kernel, given);
  if (!kernel->name || !kernel->function) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: every host kernel needs a name and a function",
                id);
  }
  for (size_t i = 0; kernel->params && i < kernel->param_count; i++) {
    if ((unsigned)kernel->params[i].kind <= ANYDEV_ARG_LOCAL && !kernel->params[i].flags) continue;
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: parameter %zu of \"%s\" has an unknown kind or flags", id, i, kernel->name);
  }
  return ANYDEV_OK;
}

// Zero unless every entry states one size, which divides the array's.
static size_t host_table_stride(const anydev_plugin_source *source) {
  size_t stride = 0;
  if (source->size >= sizeof stride) memcpy(&stride, source->data, sizeof stride);
  if (stride < offsetof(anydev_host_kernel, params) || source->size % stride != 0) return 0;
  for (size_t at = stride; at < source->size; at += stride) {
    if (memcmp((const char *)source->data + at, &stride, sizeof stride) != 0) return 0;
  }
  return stride;
}

_Static_assert(sizeof(anydev_host_kernel) == 6 * sizeof(void *),
               "a plugin must get entries of the size that its own abi_minor has");

// A plugin indexes the array with its own idea of an entry, whatever the application's is.
static anydev_status build_host_table(anydev_device *device, anydev_plugin_source source,
                                      anydev_program **program) {
  size_t stride = host_table_stride(&source);
  if (!stride) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: host functions come as an array of anydev_host_kernel with struct_size set, "
                "and its size in bytes",
                device->info.id);
  }
  size_t count = source.size / stride;
  anydev_host_kernel *table = calloc(count, sizeof *table);
  anydev_status status = table ? ANYDEV_OK : fail_no_memory();
  for (size_t i = 0; status == ANYDEV_OK && i < count; i++) {
    status = read_host_kernel(device->info.id, (const char *)source.data + i * stride, &table[i]);
  }
  source.data = table;
  source.size = count * sizeof *table;
  if (status == ANYDEV_OK) status = program_build(device, &source, program);
  free(table);
  return status;
}

static anydev_status create(anydev_device *device, anydev_plugin_source source,
                            anydev_program **program) {
  if (source.format == ANYDEV_FORMAT_OPENCL_C || source.format == ANYDEV_FORMAT_CUDA_C) {
    return build_text(device, source, program);
  }
  if (source.size == 0) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: only source text may have its size given as 0",
                device->info.id);
  }
  if (source.format == ANYDEV_FORMAT_NATIVE && binary_is_saved(source.data, source.size)) {
    return program_load_saved(device, source, program);
  }
  if (source.format == ANYDEV_FORMAT_HOST &&
      device->info.formats & ANYDEV_FORMAT_BIT(source.format)) {
    return build_host_table(device, source, program);
  }
  if (source.format == ANYDEV_FORMAT_SPIRV) return cache_build(device, &source, program);
  return program_build(device, &source, program);
}

anydev_status anydev_program_create(anydev_device *device, anydev_format format, const void *data,
                                    size_t size, const char *options, anydev_program **program) {
  if (!program) return fail_null("program");
  *program = NULL;
  REQUIRE_HANDLE(device);
  if (!data) return fail_null("data");
  if ((unsigned)format > ANYDEV_FORMAT_HOST) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%d is not a program format", (int)format);
  }
  TRY(device_require(device));
  if (!device->table->program_create) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "%s: this backend runs no kernels", device->info.id);
  }
  uint64_t started = os_now_ns();
  anydev_plugin_source source = {sizeof source, format, data, size, options ? options : ""};
  struct app_state state;
  TRY(device_begin_compiling(device, &state));
  anydev_status status = device_end_compiling(device, &state, create(device, source, program));
  if (trace_is_on()) {
    TRACE_END(started, .name = "build", .device = device->info.id,
              .note = status == ANYDEV_OK ? NULL : "failed");
  }
  TRY(status);
  log_message(ANYDEV_LOG_INFO, "%s: created a program in %s ms", device->info.id,
              thousandths((os_now_ns() - started) / 1000).text);
  return ANYDEV_OK;
}

static anydev_status make_binary(anydev_program *program) {
  struct app_state state;
  char *data;
  size_t size;
  TRY(device_begin_compiling(program->device, &state));
  uint64_t began = trace_begin();
  anydev_status status = binary_save(program, &data, &size);
  TRACE_END(began, .name = "get binary", .device = program->device->info.id);
  TRY(device_end_compiling(program->device, &state, status));
  struct slice *binary = malloc(sizeof *binary);
  if (!binary) {
    free(data);
    return fail_no_memory();
  }
  *binary = (struct slice){data, size};
  struct slice *none = NULL;
  if (!atomic_compare_exchange_strong(&program->binary, &none, binary)) free_binary(binary);
  return ANYDEV_OK;
}

anydev_status anydev_program_get_binary(anydev_program *program, const void **data, size_t *size) {
  REQUIRE_HANDLE(program);
  if (!data) return fail_null("data");
  if (!size) return fail_null("size");
  *data = NULL;
  *size = 0;
  if (!atomic_load_explicit(&program->binary, memory_order_acquire)) TRY(make_binary(program));
  const struct slice *binary = atomic_load_explicit(&program->binary, memory_order_acquire);
  *data = binary->start;
  *size = binary->length;
  return ANYDEV_OK;
}
