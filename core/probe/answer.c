#include "core/probe/answer.h"

#include <string.h>

#include "base/wire.h"

enum { MAX_TEXT = 8192 };

// One description of each record serves both directions, so the two cannot drift apart.
struct codec {
  struct buffer *writer; // NULL when reading
  struct wire_reader reader;
};

static uint64_t code_number(struct codec *codec, uint64_t value, uint64_t most) {
  if (codec->writer) {
    wire_put_number(codec->writer, value);
    return value;
  }
  value = wire_get_number(&codec->reader);
  codec->reader.failed |= value > most;
  return codec->reader.failed ? 0 : value;
}

#define CODE(codec, field, most) ((field) = (__typeof__(field))code_number(codec, field, most))

static void code_flag(struct codec *codec, int *flag) {
  *flag = (int)code_number(codec, *flag != 0, 1);
}

static void code_text(struct codec *codec, const char **text, size_t most) {
  if (!codec->writer) {
    *text = wire_get_string(&codec->reader);
    codec->reader.failed |= strlen(*text) > most;
    return;
  }
  size_t length = *text ? strnlen(*text, most) : 0;
  wire_put_number(codec->writer, length + 1);
  buffer_append(codec->writer, *text, length);
  buffer_append(codec->writer, "", 1);
}

static void code_outcome(struct codec *codec, struct outcome *outcome) {
  CODE(codec, outcome->fate, FATE_COUNT - 1);
  CODE(codec, outcome->status, ANYDEV_ERROR_BACKEND);
  code_text(codec, &outcome->message, MAX_TEXT);
  CODE(codec, outcome->nanoseconds, UINT64_MAX);
  CODE(codec, outcome->may_be_cached, 1);
}

static void code_device(struct codec *codec, const char **key, anydev_device_info *info) {
  const char **names[] = {key,
                          &info->name,
                          &info->vendor,
                          &info->driver,
                          &info->driver_version,
                          &info->pci_address,
                          &info->memory_model};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    code_text(codec, names[i], ANSWER_MAX_NAME);
  }
  CODE(codec, info->type, ANYDEV_DEVICE_CUSTOM);
  CODE(codec, info->memory_bytes, UINT64_MAX);
  CODE(codec, info->max_alloc_bytes, UINT64_MAX);
  CODE(codec, info->arg_alignment, ANSWER_MAX_ALIGNMENT);
  codec->reader.failed |= (info->arg_alignment & (info->arg_alignment - 1)) != 0;
  CODE(codec, info->formats, UINT32_MAX);
  CODE(codec, info->compute_units, UINT32_MAX);
  CODE(codec, info->local_memory_bytes, UINT64_MAX);
  CODE(codec, info->max_group_size, UINT64_MAX);
  for (int i = 0; i < 3; i++) {
    CODE(codec, info->max_group_dims[i], UINT64_MAX);
  }
  CODE(codec, info->features, UINT64_MAX);
  code_flag(codec, &info->is_host_processor);
  code_flag(codec, &info->has_fp64);
  code_flag(codec, &info->has_fp16);
  code_flag(codec, &info->has_native_host);
  code_flag(codec, &info->has_native_shared);
  code_flag(codec, &info->has_uuid);
  for (size_t i = 0; info->has_uuid && i < sizeof info->uuid; i++) {
    CODE(codec, info->uuid[i], UINT8_MAX);
  }
}

static void code_record(struct codec *codec, struct record *record) {
  switch (CODE(codec, record->kind, RECORD_KIND_COUNT - 1)) {
    case RECORD_OUTCOME:
      code_outcome(codec, &record->outcome);
      break;
    case RECORD_DRIVER:
      code_text(codec, &record->text, ANSWER_MAX_NAME);
      break;
    case RECORD_DEVICE:
      code_device(codec, &record->device.key, &record->device.info);
      CODE(codec, record->device.is_driverless, 1);
      CODE(codec, record->device.imports_host_memory, 1);
      break;
    case RECORD_VARIABLE:
    case RECORD_PATH:
      code_text(codec, &record->dependency.pattern, MAX_TEXT);
      CODE(codec, record->dependency.state, UINT64_MAX);
      break;
    case RECORD_REMARK:
      code_text(codec, &record->remark.subject, MAX_TEXT);
      code_text(codec, &record->remark.text, MAX_TEXT);
      code_text(codec, &record->remark.advice, MAX_TEXT);
      break;
    case RECORD_LOG:
      CODE(codec, record->log.level, ANYDEV_LOG_DEBUG);
      code_text(codec, &record->log.text, MAX_TEXT);
      break;
    default:
      code_text(codec, &record->text, MAX_TEXT);
  }
}

void answer_put(struct buffer *answer, const struct record *record) {
  struct record copy = *record;
  code_record(&(struct codec){.writer = answer}, &copy);
}

static bool take_record(struct slice *rest, struct record *record) {
  struct codec codec = {.reader = {*rest, false}};
  memset(record, 0, sizeof *record);
  code_record(&codec, record);
  *rest = codec.reader.rest;
  return !codec.reader.failed;
}

bool answer_check(struct slice answer, struct outcome *outcome) {
  size_t counts[RECORD_KIND_COUNT] = {0};
  while (answer.length) {
    struct record record;
    if (!take_record(&answer, &record)) return false;
    if (record.kind == RECORD_OUTCOME) *outcome = record.outcome;
    counts[record.kind]++;
  }
  return counts[RECORD_OUTCOME] == 1 && counts[RECORD_DEVICE] <= ANSWER_MAX_DEVICES &&
         counts[RECORD_DRIVER] <= ANSWER_MAX_DRIVERS &&
         (outcome->fate == FATE_RETURNED || outcome->status != ANYDEV_OK);
}

bool answer_next(struct slice *rest, enum record_kind kind, struct record *record) {
  while (rest->length && take_record(rest, record)) {
    if (record->kind == kind) return true;
  }
  return false;
}
