#include "core/program/program.h"

#include <stdlib.h>
#include <string.h>

#include "core/common/sized.h"
#include "core/device/current.h"
#include "core/program/kernel.h"

// ---- Kernels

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
  *kernel = (anydev_kernel){.device = program->device, .program = &program->resource, .info = info};
  kernel->info.name = memcpy(kernel + 1, info.name, name_size);
  kernel->info.params = NULL;
  kernel->info.param_names = NULL;
  *program->kernels_end = kernel;
  program->kernels_end = &kernel->next;
  if (!info.params) return ANYDEV_OK;
  struct bundle_param params[ANYDEV_MAX_ARGS];
  for (size_t i = 0; i < info.param_count; i++) {
    params[i] = kernel_infer_param(&info.params[i], info.param_names ? info.param_names[i] : NULL);
  }
  return kernel_set_params(kernel, params, info.param_count);
}

anydev_status anydev_program_get_kernels(anydev_program *program, anydev_kernel **kernels,
                                         size_t capacity, size_t *count) {
  if (!count) return fail_null("count");
  *count = 0;
  REQUIRE_HANDLE(program);
  if (capacity && !kernels) return fail_null("kernels");
  for (anydev_kernel *kernel = program->kernels; kernel; kernel = kernel->next, ++*count) {
    if (*count < capacity) kernels[*count] = kernel;
  }
  return ANYDEV_OK;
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

// ---- Programs

static void free_program(anydev_program *program) {
  for (anydev_kernel *kernel = program->kernels, *next; kernel; kernel = next) {
    next = kernel->next;
    free((void *)kernel->info.params);
    free(kernel);
  }
  struct buffer *binary = atomic_load_explicit(&program->binary, memory_order_acquire);
  if (binary) buffer_free(binary);
  free(binary);
  free(program);
}

void program_discard(anydev_program *program) {
  CALL_VOID_SLOT(program->device, program_destroy, program->native);
  free_program(program);
}

anydev_status program_describe_kernels(anydev_program **program, const struct bundle *bundle) {
  struct bundle_kernel described;
  struct bundle_param params[ANYDEV_MAX_ARGS];
  for (struct slice rest = bundle->records; bundle_next_kernel(&rest, &described, params);) {
    anydev_kernel *kernel = program_find_kernel(*program, described.name);
    anydev_status status = kernel ? kernel_describe(kernel, &described) : ANYDEV_OK;
    if (status == ANYDEV_OK) continue;
    program_discard(*program);
    *program = NULL;
    return status;
  }
  return ANYDEV_OK;
}

static void destroy(struct deferred *deferred) {
  program_discard(CONTAINER_OF(deferred, anydev_program, resource.deferred));
}

anydev_status anydev_program_destroy(anydev_program *program) {
  if (program) resource_release(&program->resource);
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
  resource_init(&created->resource, device, destroy);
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
