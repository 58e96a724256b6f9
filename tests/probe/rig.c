#include "rig.h"

#include <stdio.h>

const char *copy_file(const char *from, const char *name) {
  size_t size;
  const char *bytes = read_file(from, &size);
  return write_bytes(name, bytes, size);
}

bool is_mapped(const char *part_of_path) {
  FILE *maps = fopen("/proc/self/maps", "r");
  ck_assert(maps);
  bool is_found = false;
  for (char line[4400]; fgets(line, sizeof line, maps);) {
    is_found |= strstr(line, part_of_path) != NULL;
  }
  fclose(maps);
  return is_found;
}
