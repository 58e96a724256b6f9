#include "core/config/path.h"

#include <errno.h>
#include <stdio.h>

#include "base/os/environment.h"
#include "core/common/error.h"

enum { MAX_NAME = 256 };

struct expansion {
  struct slice text, rest;
  unsigned flags;
  const char *origin;
  size_t length; // goes on counting once `path` is full
  char path[ANYDEV_MAX_PATH];
};

#define reject(expansion, format, ...)                                                \
  fail(ANYDEV_ERROR_CONFIG, "%s: in the path \"%.*s\", " format, (expansion)->origin, \
       SLICE_ARGS((expansion)->text), __VA_ARGS__)

static void put(struct expansion *expansion, char character) {
  if (expansion->length < sizeof expansion->path) expansion->path[expansion->length] = character;
  expansion->length++;
}

static void put_replacement(struct expansion *expansion, const char *text) {
  for (; *text; text++) {
    if (*text == '%' && expansion->flags & PATH_IS_PATTERN) put(expansion, '%');
    put(expansion, *text);
  }
}

static struct slice take(struct slice *rest, size_t length) {
  struct slice taken = {rest->start, length};
  *rest = slice_between(slice_end(taken), slice_end(*rest));
  return taken;
}

static anydev_status reject_privileged(const struct expansion *expansion) {
  return reject(expansion, "%s",
                "a program with raised privileges takes neither variables nor its user's folder; "
                "write the path in full");
}

// After the ~.
static anydev_status expand_home(struct expansion *expansion) {
  struct slice after = expansion->rest;
  struct slice user = take(&expansion->rest, slice_split(&after, '/').length);
  if (user.length == 0 && os_is_privileged()) return reject_privileged(expansion);
  const char *home = user.length ? NULL : os_getenv("HOME");
  char name[MAX_NAME];
  char listed[ANYDEV_MAX_PATH];
  snprintf(name, sizeof name, "%.*s", (int)user.length, user.start);
  int error = home ? 0 : os_find_home(name, listed, sizeof listed);
  if (error == ENOMEM) return fail_no_memory();
  if (!home) home = error ? "" : listed;
  if (home[0] != '/') {
    return reject(expansion, "~%s stands for no folder; %s", name,
                  name[0] ? "correct the user's name, or write ~/ for your own or ./~ for a plain ~"
                          : "set HOME to an absolute path");
  }
  put_replacement(expansion, home);
  return ANYDEV_OK;
}

static struct slice take_name(struct slice *rest) {
  static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  size_t length = 0;
  while (length < rest->length && slice_has(slice_of(allowed), rest->start[length])) {
    length++;
  }
  return take(rest, length);
}

// After the $.
static anydev_status expand_variable(struct expansion *expansion) {
  struct slice *rest = &expansion->rest;
  const char *escape = expansion->flags & PATH_IS_FROM_FILE ? "\\$" : "./$";
  bool has_brace = slice_skip(rest, "{");
  struct slice word = take_name(rest);
  if (word.length == 0 || (has_brace && !slice_skip(rest, "}"))) {
    return reject(expansion, "a $ starts neither $NAME nor ${NAME}; write %s for a plain $",
                  escape);
  }
  if (os_is_privileged()) return reject_privileged(expansion);
  char name[MAX_NAME];
  snprintf(name, sizeof name, "%.*s", (int)word.length, word.start);
  const char *value = os_getenv(name);
  if (!value) {
    return reject(expansion, "the variable %s is not set; set it, or write %s for a plain $", name,
                  escape);
  }
  put_replacement(expansion, value);
  return ANYDEV_OK;
}

// A $ that ends a folder's name, as in a share called c$, can mean nothing else.
static bool skip_dollar(struct slice *rest) {
  return rest->length > 1 && rest->start[1] != '/' && slice_skip(rest, "$");
}

static anydev_status expand(struct expansion *expansion) {
  struct slice *rest = &expansion->rest;
  if (slice_skip(rest, "~")) TRY(expand_home(expansion));
  bool is_from_file = expansion->flags & PATH_IS_FROM_FILE;
  bool takes_variables = is_from_file || rest->length == expansion->text.length;
  for (; rest->length; takes_variables = is_from_file) {
    if (is_from_file && slice_skip(rest, "\\$")) {
      put(expansion, '$');
    } else if (takes_variables && skip_dollar(rest)) {
      TRY(expand_variable(expansion));
    } else {
      put(expansion, *take(rest, 1).start);
    }
  }
  if (expansion->length < sizeof expansion->path) return ANYDEV_OK;
  return reject(expansion, "there are more than %d bytes", ANYDEV_MAX_PATH - 1);
}

static bool starts_with_curly_quote(struct slice text) {
  return slice_skip(&text, "\xe2\x80\x9c") || slice_skip(&text, "\xe2\x80\x98");
}

anydev_status path_expand(struct slice text, unsigned flags, const char *origin, char **path) {
  *path = NULL;
  struct expansion expansion = {text, text, flags, origin, 0, ""};
  if (starts_with_curly_quote(text))
    return reject(&expansion, "%s", "the quotes must be plain ones");
  if (slice_has(text, '~') || slice_has(text, '$')) {
    TRY(expand(&expansion));
    text = (struct slice){expansion.path, expansion.length};
  }
  *path = slice_copy(text);
  return *path ? ANYDEV_OK : fail_no_memory();
}
