// What plugins read before a driver does: SPIR-V, PTX, cubins, and the CUDA plugin's saved form.
#include "plugins/cuda/image.h"

#include <stdlib.h>
#include <string.h>

#include "formats/cuda_code.h"
#include "fuzz.h"
#include "plugins/common/spirv.h"

static bool is_accepted(anydev_status status) {
  REQUIRE(status == ANYDEV_OK || (status == ANYDEV_ERROR_BUILD && fuzz_failure[0]));
  fuzz_failure[0] = '\0';
  return status == ANYDEV_OK;
}

static void check_spirv(struct slice image) {
  struct spirv_module module = {0};
  struct spirv_signature signature;
  bool is_whole = is_accepted(spirv_read(image.start, image.length, &module));
  if (spirv_find_kernel(&module, "iota", &signature)) {
    REQUIRE(is_whole && signature.count <= ANYDEV_MAX_ARGS);
    for (size_t i = 0; i < signature.count; i++) {
      if (signature.params[i].type_name) fuzz_touch(signature.params[i].type_name);
      if (signature.names[i]) fuzz_touch(signature.names[i]);
    }
  }
  spirv_free(&module);
}

// A plain name must lead to one kernel only.
static void check_and_free(struct buffer *entries) {
  REQUIRE(entries_add_plain_names(entries) == ANYDEV_OK);
  BUFFER_FOR_EACH (struct entry, entry, entries) {
    const char *name = entry->plain_name;
    REQUIRE(!name || !entries_find(entries, name));
    for (const struct entry *other = BUFFER_ITEMS(entries, struct entry); name && other < entry;
         other++) {
      REQUIRE(!other->plain_name || strcmp(other->plain_name, name) != 0);
    }
  }
  entries_free(entries);
}

static void check_cubin(struct slice image) {
  if (!is_cubin(image) || !is_accepted(cubin_check(image))) return;
  struct buffer entries = {0};
  REQUIRE(cubin_read_entries(image, &entries) == ANYDEV_OK);
  check_and_free(&entries);
}

static void check_ptx(const char *text) {
  if (!is_ptx(text)) return;
  struct buffer entries = {0};
  is_accepted(ptx_read_entries(text, &entries));
  check_and_free(&entries);
}

static void check_kernels(struct cuda_code code) {
  struct cuda_kernel kernel;
  anydev_param params[ANYDEV_MAX_ARGS];
  while (code.kernels.length && cuda_code_read_kernel(&code, &kernel, params)) {
    fuzz_touch(kernel.name);
    fuzz_touch(kernel.symbol);
    for (size_t i = 0; i < kernel.param_count; i++) {
      fuzz_touch(params[i].type_name);
    }
  }
}

static void check_saved_code(struct slice saved) {
  struct cuda_code code;
  if (cuda_code_read(saved, &code)) return;
  check_cubin(code.cubin);
  check_ptx(code.ptx.start);
  check_kernels(code);
  struct buffer written = {0};
  cuda_code_write(&code, &written);
  REQUIRE(written.size == saved.length);
  buffer_free(&written);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_stand_in_for_core();
  struct slice image = {(const char *)data, size};
  char *text = fuzz_text(data, size);
  check_spirv(image);
  check_cubin(image);
  check_ptx(text);
  check_saved_code(image);
  free(text);
  return 0;
}
