// Preloaded, this makes ggml pass for another release: by FAKE_GGML_VERSION, or else by its
// operations.
#include <stdlib.h>

__attribute__((visibility("default"))) const char *ggml_version(void);
__attribute__((visibility("default"))) const char *ggml_op_name(int operation);

const char *ggml_version(void) {
  const char *version = getenv("FAKE_GGML_VERSION");
  return version ? version : "0.12.3";
}

const char *ggml_op_name(int operation) {
  (void)operation;
  return "SOMETHING_NEW";
}
