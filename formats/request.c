#include "formats/request.h"

#include <stdlib.h>
#include <string.h>

#include "base/container.h"
#include "base/words.h"

static const char request_magic[CONTAINER_MAGIC_SIZE] = {'\x89', 'a', 'n', 'y', 'd', 'e', 'v', '?'};
static const char answer_magic[CONTAINER_MAGIC_SIZE] = {'\x89', 'a', 'n', 'y', 'd', 'e', 'v', '!'};
enum { VERSION = 1 };

static bool open_message(struct slice message, const char *magic, struct wire_reader *fields) {
  uint64_t version;
  return container_open(message, magic, &version, fields) && version == VERSION;
}

void compiler_request_put(struct buffer *message, const struct compiler_request *request) {
  container_begin(message, request_magic, VERSION);
  wire_put_string(message, request->path);
  wire_put_string(message, request->source);
  wire_put_string(message, request->options);
  wire_put_string(message, request->targets);
  wire_put_number(message, request->timeout_ms);
  wire_put_number(message, request->memory_bytes);
  container_end(message);
}

bool compiler_request_get(struct slice message, struct compiler_request *request) {
  struct wire_reader fields;
  if (!open_message(message, request_magic, &fields)) return false;
  request->path = wire_get_string(&fields);
  request->source = wire_get_string(&fields);
  request->options = wire_get_string(&fields);
  request->targets = wire_get_string(&fields);
  request->timeout_ms = wire_get_number(&fields);
  request->memory_bytes = wire_get_number(&fields);
  return !fields.failed;
}

void compiler_answer_put(struct buffer *message, const struct compiler_answer *answer) {
  container_begin(message, answer_magic, VERSION);
  wire_put_string(message, answer->log);
  wire_put_bytes(message, answer->includes.start, answer->includes.length);
  wire_put_bytes(message, answer->bundle.start, answer->bundle.length);
  container_end(message);
}

bool compiler_answer_get(struct slice message, struct compiler_answer *answer) {
  struct wire_reader fields;
  if (!open_message(message, answer_magic, &fields)) return false;
  answer->log = wire_get_string(&fields);
  answer->includes = wire_get_bytes(&fields);
  answer->bundle = wire_get_bytes(&fields);
  return !fields.failed && (!answer->includes.length || slice_end(answer->includes)[-1] == '\0');
}

const char **compiler_split_targets(const char *list) {
  size_t size = strlen(list) + 1;
  size_t most = size / 2 + 1;
  const char **names = malloc(most * sizeof *names + size);
  if (!names) return NULL;
  char *rest = memcpy(names + most, list, size);
  size_t count = 0;
  while (rest) {
    const char *name = strsep(&rest, "," WORD_BLANKS);
    if (name[0]) names[count++] = name;
  }
  names[count] = NULL;
  return names;
}
