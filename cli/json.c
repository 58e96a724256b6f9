#include "cli/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"

static void print_string(const char *text) {
  char *escaped = malloc(JSON_GROWTH * strlen(text) + 1);
  if (!escaped) abort();
  printf("\"%.*s\"", (int)(escape_json(escaped, text, SIZE_MAX) - escaped), escaped);
  free(escaped);
}

static void start_item(struct json *json, const char *key) {
  if (json->depth) printf("%s\n%*s", json->has_item ? "," : "", 2 * json->depth, "");
  if (key) printf("\"%s\": ", key);
  json->has_item = true;
}

void json_open(struct json *json, const char *key, char bracket) {
  start_item(json, key);
  putchar(bracket);
  json->depth++;
  json->has_item = false;
}

void json_close(struct json *json, char bracket) {
  json->depth--;
  if (json->has_item) printf("\n%*s", 2 * json->depth, "");
  printf("%c%s", bracket, json->depth ? "" : "\n");
  json->has_item = true;
}

void json_string(struct json *json, const char *key, const char *value) {
  start_item(json, key);
  if (value) {
    print_string(value);
  } else {
    fputs("null", stdout);
  }
}

void json_number(struct json *json, const char *key, uint64_t value) {
  start_item(json, key);
  printf("%" PRIu64, value);
}

void json_real(struct json *json, const char *key, double value) {
  start_item(json, key);
  printf("%.2f", value);
}

void json_index(struct json *json, const char *key, int value) {
  if (value < 0) {
    json_string(json, key, NULL);
  } else {
    json_number(json, key, (uint64_t)value);
  }
}

void json_bool(struct json *json, const char *key, bool value) {
  start_item(json, key);
  fputs(value ? "true" : "false", stdout);
}
