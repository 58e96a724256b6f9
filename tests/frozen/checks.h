// What the programs that load stored code share. It builds with any release's headers.
#pragma once

#include <anydev/anydev.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(bool holds, const char *condition) {
  if (holds) return;
  fprintf(stderr, "this does not hold: %s\n%s\n", condition, anydev_last_error());
  exit(EXIT_FAILURE);
}

#define REQUIRE(condition) require(condition, #condition)
#define MUST(call) require((call) == ANYDEV_OK, #call)

static inline anydev_program *create_from_file(anydev_device *device, anydev_format format,
                                               const char *path) {
  static char bytes[1 << 20];
  FILE *file = fopen(path, "rb");
  REQUIRE(file);
  size_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  anydev_program *program;
  MUST(anydev_program_create(device, format, bytes, size, NULL, &program));
  return program;
}
