// `anydev cache`: showing and clearing the kernel cache.
#include <inttypes.h>

#include "base/escape.h"
#include "cli/command.h"
#include "cli/json.h"

static void write_json(const anydev_cache_info *info) {
  json_object(NULL);
  json_string("folder", info->folder[0] ? info->folder : NULL);
  json_bool("enabled", info->is_enabled);
  json_string("problem", info->problem);
  json_number("entries", info->entry_count);
  json_number("bytes", info->bytes);
  json_number("max_bytes", info->max_bytes);
  json_end();
}

static void print_summary(const anydev_cache_info *info) {
  fputs("Folder:   ", stdout);
  print_text(stdout, info->folder[0] ? info->folder : "none");
  printf("\nEnabled:  %s\n", info->is_enabled ? "yes" : "no");
  if (info->problem) printf("Problem:  %s\n", info->problem);
  printf("Entries:  %" PRIu64 "\n", info->entry_count);
  bool is_small = info->bytes < 1 << 20;
  printf("Size:     %.1f %s of %" PRIu64 " MiB\n",
         (double)info->bytes / (is_small ? 1 << 10 : 1 << 20), is_small ? "KiB" : "MiB",
         info->max_bytes >> 20);
}

enum exit_code run_cache(const struct request *request) {
  anydev_cache_info info = {.struct_size = sizeof info};
  if (request->clear && anydev_cache_clear()) return report_last_error();
  if (anydev_cache_get_info(&info)) return report_last_error();
  (request->json ? write_json : print_summary)(&info);
  return EXIT_OK;
}
