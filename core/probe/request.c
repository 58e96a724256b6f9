#include "core/probe/request.h"

#include <string.h>

#include "base/wire.h"
#include "core/probe/answer.h"

void request_put(struct buffer *writer, const struct request *request) {
  const struct section *section = request->section;
  wire_put_number(writer, PROBE_FORMAT_VERSION);
  wire_put_string(writer, ANYDEV_VERSION_STRING);
  wire_put_number(writer, request->timeout_ms);
  wire_put_string(writer, request->driver ? request->driver : "");
  wire_put_string(writer, section->name);
  wire_put_string(writer, section->origin);
  for (size_t i = 0; i < section->count; i++) {
    wire_put_string(writer, section->settings[i].key);
    wire_put_string(writer, section->settings[i].value);
    wire_put_string(writer, section->settings[i].path);
    wire_put_string(writer, section->settings[i].origin);
  }
}

bool request_get(struct slice bytes, struct section *section, struct request *request) {
  struct wire_reader reader = {bytes, false};
  if (wire_get_number(&reader) != PROBE_FORMAT_VERSION) return false;
  if (strcmp(wire_get_string(&reader), ANYDEV_VERSION_STRING) != 0) return false;
  request->section = section;
  request->timeout_ms = wire_get_number(&reader);
  request->driver = wire_get_string(&reader);
  if (!request->driver[0]) request->driver = NULL;
  section->name = (char *)wire_get_string(&reader);
  section->origin = (char *)wire_get_string(&reader);
  while (reader.rest.length && section->count < CONFIG_MAX_KEYS) {
    struct setting *setting = &section->settings[section->count++];
    setting->key = (char *)wire_get_string(&reader);
    setting->value = (char *)wire_get_string(&reader);
    setting->path = (char *)wire_get_string(&reader);
    setting->origin = (char *)wire_get_string(&reader);
  }
  return !reader.failed && reader.rest.length == 0;
}

enum { COHORT_MARK = 0 }; // where a request has its version

void cohort_put_start(struct buffer *writer, const char *libraries) {
  wire_put_number(writer, COHORT_MARK);
  wire_put_string(writer, libraries);
}

bool cohort_get(struct slice bytes, struct cohort *cohort) {
  struct wire_reader reader = {bytes, false};
  if (wire_get_number(&reader) != COHORT_MARK) return false;
  *cohort = (struct cohort){.libraries = wire_get_string(&reader)};
  while (reader.rest.length && cohort->count < MAX_COHORT) {
    cohort->requests[cohort->count++] = wire_get_bytes(&reader);
  }
  return !reader.failed && reader.rest.length == 0 && cohort->count;
}
