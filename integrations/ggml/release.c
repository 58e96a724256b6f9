#include "integrations/ggml/release.h"

#include "base/text.h"
#include "integrations/ggml/ggml_headers.h"

#if GGML_BACKEND_API_VERSION == 2
#define OURS "0.11 and 0.12"
static const char *const versions[] = {"0.11.", "0.12."};
#else
#define OURS "1.0"
static const char *const versions[] = {"1.0."};
#endif

static bool has_our_version(void) {
  for (size_t i = 0; i < COUNT_OF(versions); i++) {
    if (text_starts_with(ggml_version(), versions[i])) return true;
  }
  return false;
}

// A version names many commits. An operation that was added or removed shifts those after it, and
// they are asked for in order, so that the first to differ is seen before one is out of range.
static bool has_our_numbers(void) {
#define LANDMARK(name) \
  { GGML_OP_##name, #name }
  static const struct {
    enum ggml_op op;
    const char *name;
  } landmarks[] = {LANDMARK(SUB),   LANDMARK(CONCAT), LANDMARK(MUL_MAT), LANDMARK(SET_ROWS),
                   LANDMARK(ROPE),  LANDMARK(PAD),    LANDMARK(FILL),    LANDMARK(SSM_CONV),
                   LANDMARK(UNARY), LANDMARK(GLU)};
  for (size_t i = 0; i < COUNT_OF(landmarks); i++) {
    if (strcmp(ggml_op_name(landmarks[i].op), landmarks[i].name) != 0) return false;
  }
  return true;
}

bool release_is_ours(void) {
  bool is_near = has_our_version();
  if (is_near && has_our_numbers()) return true;
  GGML_LOG_ERROR("anydev: this backend was built for ggml " OURS
                 ", and this is ggml %s%s. Build it "
                 "again, with ANYDEV_GGML_SOURCE as the ggml of this program.\n",
                 ggml_version(), is_near ? ", with other operations" : "");
  return false;
}
