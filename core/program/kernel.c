#include "core/program/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "core/common/sized.h"
#include "core/device/current.h"
#include "core/image/argument.h"
#include "formats/type_names.h"

// ---- Parameters

// Points `text` at a copy that is made at `room`, and returns the end of that.
static char *move_text(const char **text, char *room) {
  char *end = stpcpy(room, *text) + 1;
  *text = room;
  return end;
}

anydev_status kernel_set_params(anydev_kernel *kernel, const struct bundle_param *params,
                                size_t count) {
  size_t size = count * (sizeof(anydev_param) + sizeof *params) + 1;
  for (const struct bundle_param *param = params; param < params + count; param++) {
    size += strlen(param->name) + strlen(param->type_name) + strlen(param->resolved_type) + 3;
  }
  anydev_param *outlines = malloc(size);
  if (!outlines) return fail_no_memory();
  struct bundle_param *details = (struct bundle_param *)(outlines + count);
  char *room = (char *)(details + count);
  for (size_t i = 0; i < count; i++) {
    struct bundle_param *param = &details[i];
    *param = params[i];
    room = move_text(&param->name, room);
    room = move_text(&param->type_name, room);
    room = move_text(&param->resolved_type, room);
    size_t value_size = param->kind == ANYDEV_ARG_VALUE ? param->size : 0;
    outlines[i] = (anydev_param){param->kind, value_size, param->type_name, 0};
  }
  free((void *)kernel->info.params);
  kernel->info.params = outlines;
  kernel->info.param_count = count;
  kernel->details = details;
  return ANYDEV_OK;
}

struct bundle_param kernel_infer_param(const anydev_param *reported, const char *name) {
  bool is_value = reported->kind == ANYDEV_ARG_VALUE;
  struct bundle_param param = {.name = name ? name : "",
                               .type_name = reported->type_name ? reported->type_name : "",
                               .resolved_type = "",
                               .kind = reported->kind,
                               .size = is_value ? reported->size : 0};
  if (reported->kind == ANYDEV_ARG_IMAGE || reported->kind == ANYDEV_ARG_SAMPLER) {
    param.resolved_type = param.type_name;
    return param;
  }
  struct slice element = slice_of(param.type_name);
  bool has_star = text_ends_with(param.type_name, "*");
  element.length -= has_star;
  size_t size = has_star == is_value ? 0 : size_of_built_in_type(element);
  if (!size || (is_value && size != param.size)) return param;
  param.resolved_type = param.type_name;
  param.size = param.alignment = size;
  return param;
}

// A driver that built the source itself may have taken another branch of an #if than our compiler.
static bool agrees(const anydev_kernel *kernel, size_t index, const struct bundle_param *param) {
  if (!kernel->device->info.has_fp64 && text_starts_with(param->resolved_type, "double")) {
    return false;
  }
  if (!kernel->details) return true;
  const struct bundle_param *own = &kernel->details[index];
  if (own->kind == ANYDEV_ARG_IMAGE && image_type_is_built_in(own->type_name)) {
    return strcmp(own->type_name, param->type_name) == 0;
  }
  // Behind a typedef, a driver cannot tell a sampler from a struct.
  if (param->kind == ANYDEV_ARG_SAMPLER && own->kind == ANYDEV_ARG_VALUE) return !own->size;
  return own->kind == param->kind && (!own->size || own->size == param->size);
}

anydev_status kernel_describe(anydev_kernel *kernel, const struct bundle_kernel *described) {
  size_t count = kernel->info.param_count;
  if (count != described->param_count && count != ANYDEV_UNKNOWN_COUNT) return ANYDEV_OK;
  for (size_t i = 0; i < described->param_count; i++) {
    if (!agrees(kernel, i, &described->params[i])) return ANYDEV_OK;
  }
  return kernel_set_params(kernel, described->params, described->param_count);
}

// ---- Questions

anydev_status anydev_kernel_get_info(const anydev_kernel *kernel, anydev_kernel_info *info) {
  REQUIRE_HANDLE(kernel);
  REQUIRE_SIZED(info);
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

anydev_status anydev_kernel_get_param_info(const anydev_kernel *kernel, size_t index,
                                           anydev_param_info *info) {
  REQUIRE_HANDLE(kernel);
  REQUIRE_SIZED(info);
  if (index >= kernel->info.param_count) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: kernel \"%s\" has no parameter %zu",
                kernel->device->info.id, kernel->info.name, index);
  }
  anydev_param_info known = {sizeof known, "", "", 0, 0};
  if (kernel->details) {
    const struct bundle_param *param = &kernel->details[index];
    known = (anydev_param_info){sizeof known, param->name, param->resolved_type, param->size,
                                param->alignment};
  }
  sized_write(info, &known);
  return ANYDEV_OK;
}
