// A kernel's parameter, in the code of a target.
#pragma once

#include "anydev/anydev.h"
#include "base/wire.h"

static inline void put_param(struct buffer *writer, const anydev_param *param) {
  wire_put_number(writer, param->kind);
  wire_put_number(writer, param->size);
  wire_put_string(writer, param->type_name);
}

static inline anydev_param get_param(struct wire_reader *reader) {
  uint64_t kind = wire_get_number(reader);
  size_t size = wire_get_number(reader);
  reader->failed |= kind > ANYDEV_ARG_SAMPLER;
  return (anydev_param){reader->failed ? ANYDEV_ARG_VALUE : (anydev_arg_kind)kind, size,
                        wire_get_string(reader), 0};
}
