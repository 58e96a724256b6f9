#include "core/program/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "core/common/sized.h"
#include "core/device/current.h"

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
