#include "cli/json.h"

#include <assert.h>
#include <inttypes.h>

#include "base/escape.h"

enum { MAX_DEPTH = 16, MAX_UTF8_BYTES = 4 };

static int depth;
static char closers[MAX_DEPTH];
static bool has_item; // in the innermost open object or array

static void start_item(const char *key) {
  assert(!key == !(depth && closers[depth - 1] == '}'));
  if (depth) printf("%s\n%*s", has_item ? "," : "", 2 * depth, "");
  if (key) printf("\"%s\": ", key);
  has_item = true;
}

static void begin(const char *key, char opener, char closer) {
  assert(depth < MAX_DEPTH);
  start_item(key);
  putchar(opener);
  closers[depth++] = closer;
  has_item = false;
}

void json_object(const char *key) {
  begin(key, '{', '}');
}

void json_array(const char *key) {
  begin(key, '[', ']');
}

void json_end(void) {
  assert(depth > 0);
  depth--;
  if (has_item) printf("\n%*s", 2 * depth, "");
  printf("%c%s", closers[depth], depth ? "" : "\n");
  has_item = true;
}

void json_end_all(void) {
  while (depth) {
    json_end();
  }
}

// A character at a time, so that no length needs memory.
void json_string(const char *key, const char *value) {
  start_item(key);
  fputs(value ? "\"" : "null", stdout);
  for (size_t size; value && *value; value += size) {
    for (size = 1; size < MAX_UTF8_BYTES && (value[size] & 0xc0) == 0x80; size++) {
    }
    char escaped[MAX_UTF8_BYTES * JSON_GROWTH + 1];
    fwrite(escaped, 1, (size_t)(escape_json(escaped, value, size) - escaped), stdout);
  }
  if (value) putchar('"');
}

void json_number(const char *key, uint64_t value) {
  start_item(key);
  printf("%" PRIu64, value);
}

void json_real(const char *key, double value) {
  start_item(key);
  printf("%.2f", value);
}

void json_index(const char *key, int value) {
  start_item(key);
  printf(value < 0 ? "null" : "%d", value);
}

void json_bool(const char *key, bool value) {
  start_item(key);
  fputs(value ? "true" : "false", stdout);
}
