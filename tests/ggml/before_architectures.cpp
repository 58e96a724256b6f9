// llama.cpp's test of architectures neither looks for backends nor shows where it put each node.
#include <ggml-backend.h>
#include <log.h>

__attribute__((constructor)) static void prepare() {
  ggml_backend_load_all();
  common_log_set_verbosity_thold(LOG_LEVEL_DEBUG + 1);
}
