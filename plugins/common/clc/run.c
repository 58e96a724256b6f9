// A build from start to end.
#include <stdlib.h>

#include "plugins/common/clc/clc.h"

static void run_passes(struct clc *clc, const char *source, const char *options) {
  clc_read_options(clc, options);
  clc_preprocess(clc, source);
  clc_outline(clc);
  clc_rewrite_words(clc);
  clc_rewrite_vectors(clc);
  clc_rewrite_storage(clc);
}

anydev_status clc_run(enum clc_target target, const char *source, const char *options,
                      void (*finish)(struct clc *clc, void *context), void *context) {
  // On the heap, so that longjmp leaves its contents defined.
  struct clc *volatile clc = calloc(1, sizeof *clc);
  if (!clc) return fail_no_memory();
  clc->target = target;
  if (setjmp(clc->escape) == 0) {
    run_passes(clc, source, options);
    finish(clc, context);
  }
  clc_free_arena(clc);
  buffer_free(&clc->split_text);
  anydev_status status = clc->status;
  free(clc);
  return status;
}
