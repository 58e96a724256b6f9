// Stands in for libFuzzer: runs a target once on each file that is named.
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "fuzz.h"

static void replay(const char *path) {
  fprintf(stderr, "%s\n", path);
  struct stat status;
  FILE *file = fopen(path, "rb");
  REQUIRE(file && fstat(fileno(file), &status) == 0);
  size_t size = (size_t)status.st_size;
  uint8_t *data = malloc(size);
  REQUIRE(data && fread(data, 1, size, file) == size);
  fclose(file);
  LLVMFuzzerTestOneInput(data, size);
  free(data);
}

int main(int argc, char **argv) {
  REQUIRE(argc > 1);
  for (int i = 1; i < argc; i++) {
    replay(argv[i]);
  }
  return EXIT_SUCCESS;
}
