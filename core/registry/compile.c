// Compiling a bundle, which needs the settings and no device.
#include <stdlib.h>
#include <string.h>

#include "core/common/sized.h"
#include "core/program/compiler.h"
#include "core/program/source_text.h"
#include "core/registry/startup.h"

struct owned_bundle {
  anydev_bundle public;
  struct buffer storage;
  const char *includes[];
};

// On success it takes over `storage`.
static anydev_status wrap(const struct compiler_answer *answer, struct buffer *storage,
                          anydev_bundle **bundle) {
  size_t count = 0;
  for (size_t i = 0; i < answer->includes.length; i++) {
    count += answer->includes.start[i] == '\0';
  }
  struct owned_bundle *owned = malloc(sizeof *owned + count * sizeof *owned->includes);
  if (!owned) return fail_no_memory();
  struct slice rest = answer->includes;
  for (size_t i = 0; i < count; i++) {
    owned->includes[i] = slice_split(&rest, '\0').start;
  }
  owned->public = (anydev_bundle){.struct_size = sizeof owned->public,
                                  .data = answer->bundle.start,
                                  .size = answer->bundle.length,
                                  .log = answer->log,
                                  .includes = owned->includes,
                                  .include_count = count};
  owned->storage = *storage;
  *storage = (struct buffer){0};
  *bundle = &owned->public;
  return ANYDEV_OK;
}

static const char *or_empty(const char *text) {
  return text ? text : "";
}

static anydev_status compile(struct slice text, const anydev_compile_options *options,
                             anydev_bundle **bundle) {
  struct compiler_settings settings;
  TRY(startup_get_settings(NULL, &settings));
  TRY(compiler_check(&settings, text.length));
  char *source = slice_copy(text);
  if (!source) return fail_no_memory();
  struct compiler_request request = {.path = or_empty(options->path),
                                     .source = source,
                                     .options = or_empty(options->options),
                                     .targets = or_empty(options->targets)};
  struct buffer storage = {0};
  struct compiler_answer answer;
  anydev_status status = compiler_run(&settings, request, &storage, &answer);
  if (status == ANYDEV_OK) status = wrap(&answer, &storage, bundle);
  buffer_free(&storage);
  free(source);
  return status;
}

anydev_status anydev_compile(const char *source, size_t size, const anydev_compile_options *options,
                             anydev_bundle **bundle) {
  if (!bundle) return fail_null("bundle");
  *bundle = NULL;
  if (!source) return fail_null("source");
  anydev_compile_options known = {0};
  if (options) {
    REQUIRE_SIZED(options);
    if (sized_asks_for_more(sizeof known, options)) return fail_newer_field(anydev_compile_options);
    sized_read(&known, sizeof known, options);
  }
  struct slice text;
  TRY(source_text_find(source, size, &text));
  return compile(text, &known, bundle);
}

anydev_status anydev_bundle_destroy(anydev_bundle *bundle) {
  if (!bundle) return ANYDEV_OK;
  struct owned_bundle *owned = CONTAINER_OF(bundle, struct owned_bundle, public);
  buffer_free(&owned->storage);
  free(owned);
  return ANYDEV_OK;
}
