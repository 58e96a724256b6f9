// Writes one indented JSON document to stdout. `key` is NULL outside an object.
#pragma once

#include <stdbool.h>
#include <stdint.h>

void json_object(const char *key);
void json_array(const char *key);
void json_end(void);     // of the innermost object or array
void json_end_all(void); // does nothing if there is no document

void json_string(const char *key, const char *value); // NULL gives null
void json_number(const char *key, uint64_t value);
void json_real(const char *key, double value); // finite
void json_index(const char *key, int value);   // a negative one gives null
void json_bool(const char *key, bool value);
