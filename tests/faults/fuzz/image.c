// What plugins read before a driver does: SPIR-V, PTX, cubins, and the CUDA plugin's saved form.
#include "plugins/cuda/image.h"

#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "plugins/common/spirv.h"
#include "plugins/cuda/bundle.h"

static bool is_accepted(anydev_status status) {
  REQUIRE(status == ANYDEV_OK || (status == ANYDEV_ERROR_BUILD && fuzz_failure[0]));
  fuzz_failure[0] = '\0';
  return status == ANYDEV_OK;
}

static void check_spirv(struct bytes image) {
  struct spirv_module module = {0};
  struct spirv_signature signature;
  bool is_whole = is_accepted(spirv_read(image.data, image.size, &module));
  if (spirv_find_kernel(&module, "iota", &signature)) {
    REQUIRE(is_whole && signature.count <= ANYDEV_MAX_ARGS);
    for (size_t i = 0; i < signature.count; i++) {
      if (signature.params[i].type_name) fuzz_touch(signature.params[i].type_name);
    }
  }
  spirv_free(&module);
}

// A plain name must lead to one kernel only.
static void check_and_free(struct entries *entries) {
  REQUIRE(entries_add_plain_names(entries) == ANYDEV_OK);
  for (size_t i = 0; i < entries->count; i++) {
    const char *name = entries->items[i].plain_name;
    REQUIRE(!name || !entries_find(entries, name));
    for (size_t j = 0; name && j < i; j++) {
      REQUIRE(!entries->items[j].plain_name || strcmp(entries->items[j].plain_name, name) != 0);
    }
  }
  entries_free(entries);
}

static void check_cubin(struct bytes image) {
  if (!is_cubin(image) || !is_accepted(cubin_check(image))) return;
  struct entries entries = {0};
  REQUIRE(cubin_read_entries(image, &entries) == ANYDEV_OK);
  check_and_free(&entries);
}

static void check_ptx(const char *text) {
  if (!is_ptx(text)) return;
  struct entries entries = {0};
  is_accepted(ptx_read_entries(text, &entries));
  check_and_free(&entries);
}

static void check_kernels(struct bytes kernels) {
  struct clc_cuda_kernel kernel;
  anydev_param params[ANYDEV_MAX_ARGS];
  while (kernels.size && is_accepted(bundle_read_kernel(&kernels, &kernel, params))) {
    fuzz_touch(kernel.name);
    fuzz_touch(kernel.symbol);
    for (size_t i = 0; i < kernel.param_count; i++) {
      fuzz_touch(params[i].type_name);
    }
  }
}

static void check_bundle(struct bytes saved) {
  struct bundle bundle;
  if (!is_bundle(saved) || !is_accepted(bundle_read(saved, &bundle))) return;
  check_cubin(bundle.cubin);
  check_ptx(bundle.ptx.data);
  check_kernels(bundle.kernels);
  struct buffer written = {0};
  REQUIRE(bundle_write(&bundle, &written) == ANYDEV_OK && written.size == saved.size);
  buffer_free(&written);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_stand_in_for_core();
  struct bytes image = {(const char *)data, size};
  char *text = fuzz_text(data, size);
  check_spirv(image);
  check_cubin(image);
  check_ptx(text);
  check_bundle(image);
  free(text);
  return 0;
}
