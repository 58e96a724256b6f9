// Writes one indented JSON document to stdout. `key` is NULL outside an object.
#ifndef ANYDEV_CLI_JSON_H
#define ANYDEV_CLI_JSON_H

#include <stdbool.h>
#include <stdint.h>

// Starts zeroed.
struct json {
  int depth;
  bool has_item; // in the innermost open object or array
};

// `bracket` is one of "{[" to open, and its partner to close.
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

void json_string(struct json *json, const char *key, const char *value); // NULL gives null
void json_number(struct json *json, const char *key, uint64_t value);
void json_real(struct json *json, const char *key, double value); // finite
void json_index(struct json *json, const char *key, int value);   // a negative one gives null
void json_bool(struct json *json, const char *key, bool value);

#endif
