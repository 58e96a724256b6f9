// Compilers search in different orders, so every candidate counts, and not only the first that
// exists. An absent one counts too: a file that appears there may hide the one in use.
#include "core/program/cache/includes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/os/environment.h"
#include "base/os/file.h"
#include "base/wire.h"
#include "core/common/error.h"
#include "core/program/cache/directives.h"

enum { MAX_FOLDERS = 64, MAX_CANDIDATES = 4096, MAX_TOTAL_BYTES = 64 << 20 };

enum finding { NOTHING, NEW_FILE, EARLIER_FILE };

struct candidate {
  char *path;
  bool was_read;
  struct os_file_id file, folder; // a link's includes are looked for beside the link
};

struct search {
  struct buffer *inputs, *file_states;
  size_t bytes_left;
  const char *includer; // the path of the file that is being read, or NULL for the source
  size_t folder_count;
  char *folders[MAX_FOLDERS];
  size_t candidate_count;
  struct candidate candidates[MAX_CANDIDATES];
};

static anydev_status fail_too_many(int limit, const char *what) {
  return fail(ANYDEV_ERROR_UNSUPPORTED, "its includes involve more than %d %s", limit, what);
}

static anydev_status fail_to_read(const char *path, int error) {
  if (error == EFBIG) return fail_too_many(MAX_TOTAL_BYTES >> 20, "MiB");
  return fail(ANYDEV_ERROR_UNSUPPORTED, "cannot read %s: %s", path, strerror(error));
}

// ---- Where to look

static anydev_status add_folder(void *context, struct slice path) {
  struct search *search = context;
  if (search->folder_count == MAX_FOLDERS) return fail_too_many(MAX_FOLDERS, "folders");
  char *copy = slice_copy(path);
  if (!copy) return fail_no_memory();
  search->folders[search->folder_count++] = copy;
  return ANYDEV_OK;
}

// C compilers obey these even when told to leave out their standard folders.
static anydev_status add_folders_from_environment(struct search *search) {
  static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};
  for (size_t i = 0; i < COUNT_OF(variables); i++) {
    const char *list = os_getenv(variables[i]);
    if (!list) continue;
    for (struct slice rest = slice_of(list); rest.start;) {
      struct slice folder = slice_split(&rest, ':');
      if (folder.length) TRY(add_folder(search, folder));
    }
  }
  return ANYDEV_OK;
}

// Relative paths stay relative, so that a project can move and keep its entries.
static anydev_status add_candidate(struct search *search, struct slice folder, struct slice name) {
  char *path =
      text_format("%.*s/%.*s", (int)folder.length, folder.start, (int)name.length, name.start);
  if (!path) return fail_no_memory();
  size_t position = 0;
  while (position < search->candidate_count &&
         strcmp(search->candidates[position].path, path) != 0) {
    position++;
  }
  if (position == search->candidate_count && position < MAX_CANDIDATES) {
    search->candidates[search->candidate_count++] = (struct candidate){.path = path};
    return ANYDEV_OK;
  }
  free(path);
  return position < MAX_CANDIDATES ? ANYDEV_OK : fail_too_many(MAX_CANDIDATES, "paths");
}

static struct slice folder_of(const char *path) {
  return slice_between(path, strrchr(path, '/'));
}

static anydev_status add_candidates(void *context, struct slice name) {
  struct search *search = context;
  if (slice_skip(&name, "/")) return add_candidate(search, slice_of(""), name);
  if (search->includer) TRY(add_candidate(search, folder_of(search->includer), name));
  for (size_t i = 0; i < search->folder_count; i++) {
    TRY(add_candidate(search, slice_of(search->folders[i]), name));
  }
  return ANYDEV_OK;
}

// ---- What is there

static anydev_status read_candidate(struct search *search, struct candidate *candidate) {
  struct buffer contents = {0};
  int error = os_read_file(candidate->path, search->bytes_left, &contents);
  if (error) return fail_to_read(candidate->path, error);
  candidate->was_read = true;
  search->bytes_left -= contents.size;
  struct digest digest = digest_of(contents.data, contents.size);
  wire_put_number(search->inputs, NEW_FILE);
  buffer_append(search->inputs, &digest, sizeof digest);
  search->includer = candidate->path;
  anydev_status status = strlen(contents.data) == contents.size
                             ? directives_find_includes(contents.data, add_candidates, search)
                             : fail(ANYDEV_ERROR_UNSUPPORTED, "%s has a NUL byte", candidate->path);
  buffer_free(&contents);
  return status;
}

static anydev_status identify_folder(struct candidate *candidate) {
  struct slice folder = folder_of(candidate->path);
  char *path = text_format("%.*s/", (int)folder.length, folder.start);
  struct os_file_state state;
  int error = path ? os_examine_file(path, &state) : ENOMEM;
  free(path);
  if (error) return fail_to_read(candidate->path, error);
  candidate->folder = state.id;
  return ANYDEV_OK;
}

// Headers that include each other through ".." have endless paths, so paths cannot end the search.
static bool is_same_file(const struct candidate *earlier, const struct candidate *candidate) {
  return earlier->was_read && memcmp(&earlier->file, &candidate->file, sizeof earlier->file) == 0 &&
         memcmp(&earlier->folder, &candidate->folder, sizeof earlier->folder) == 0;
}

static anydev_status describe_candidate(struct search *search, size_t position) {
  struct candidate *candidate = &search->candidates[position];
  wire_put_string(search->inputs, candidate->path);
  struct os_file_state state;
  int error = os_examine_file(candidate->path, &state);
  if (error == ENOENT || error == ENOTDIR || (!error && state.type == OS_FILE_FOLDER)) {
    wire_put_number(search->inputs, NOTHING);
    return ANYDEV_OK;
  }
  if (error) return fail_to_read(candidate->path, error);
  // Reading a pipe would take its contents from the compiler.
  if (state.type != OS_FILE_REGULAR) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "%s is not a regular file", candidate->path);
  }
  candidate->file = state.id;
  buffer_append(search->file_states, &state.id, sizeof state.id);
  wire_put_number(search->file_states, state.changed_ns);
  TRY(identify_folder(candidate));
  for (size_t i = 0; i < position; i++) {
    if (!is_same_file(&search->candidates[i], candidate)) continue;
    wire_put_number(search->inputs, EARLIER_FILE);
    wire_put_number(search->inputs, i);
    return ANYDEV_OK;
  }
  return read_candidate(search, candidate);
}

static anydev_status run_search(struct search *search, const anydev_plugin_source *source) {
  TRY(add_folder(search, slice_of(".")));
  TRY(directives_find_folders(source->options, add_folder, search));
  TRY(add_folders_from_environment(search));
  char *text = strdup(source->data);
  anydev_status status =
      text ? directives_find_includes(text, add_candidates, search) : fail_no_memory();
  free(text);
  // Each file that is read adds its own includes to the end.
  for (size_t i = 0; status == ANYDEV_OK && i < search->candidate_count; i++) {
    status = describe_candidate(search, i);
  }
  return status;
}

anydev_status includes_describe(const anydev_plugin_source *source, struct buffer *inputs,
                                struct buffer *file_states) {
  struct search *search = calloc(1, sizeof *search);
  if (!search) return fail_no_memory();
  search->inputs = inputs;
  search->file_states = file_states;
  search->bytes_left = MAX_TOTAL_BYTES;
  anydev_status status = run_search(search, source);
  for (size_t i = 0; i < search->folder_count; i++) {
    free(search->folders[i]);
  }
  for (size_t i = 0; i < search->candidate_count; i++) {
    free(search->candidates[i].path);
  }
  free(search);
  return status;
}
