// The bundle reader. Whatever it accepts can be walked, and written again to say the same.
//
// An input is a bundle from after its magic up to its checksum. Those are put around it here, since
// a fuzzer cannot guess a checksum.
#include "formats/bundle.h"

#include <stdlib.h>
#include <string.h>

#include "base/container.h"
#include "fuzz.h"

// Returns false if it is refused. The file is copied so that ASan knows its true end.
static bool rewrite(struct slice file, struct buffer *copy) {
  char *exact = malloc(file.length + !file.length);
  REQUIRE(exact);
  struct bundle bundle;
  bool is_open =
      !bundle_open((struct slice){memcpy(exact, file.start, file.length), file.length}, &bundle);
  if (is_open) {
    bundle_begin(copy, bundle.options);
    struct bundle_kernel kernel;
    struct bundle_param params[ANYDEV_MAX_ARGS];
    struct slice rest = bundle.records;
    while (bundle_next_kernel(&rest, &kernel, params)) {
      bundle_add_kernel(copy, &kernel);
    }
    REQUIRE(rest.length == 0);
    const char *target;
    struct slice code;
    for (rest = bundle.records; bundle_next_code(&rest, &target, &code);) {
      bundle_add_code(copy, target, code);
      REQUIRE(bundle_find_code(&bundle, target).start <= code.start);
    }
    REQUIRE(rest.length == 0);
    bundle_end(copy);
  }
  free(exact);
  return is_open;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct buffer files[4] = {{0}};
  rewrite((struct slice){(const char *)data, size}, &files[0]);
  buffer_append(&files[1],
                "\x89"
                "anydevB",
                CONTAINER_MAGIC_SIZE);
  buffer_append(&files[1], data, size);
  container_end(&files[1]);
  if (rewrite(buffer_slice(&files[1]), &files[2])) {
    REQUIRE(rewrite(buffer_slice(&files[2]), &files[3]));
    REQUIRE(files[2].size == files[3].size && !memcmp(files[2].data, files[3].data, files[2].size));
  }
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    buffer_free(&files[i]);
  }
  return 0;
}
