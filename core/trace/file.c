#include "core/trace/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/clock.h"
#include "base/os/output.h"
#include "base/os/process.h"
#include "core/common/error.h"

enum {
  BUFFER_BYTES = 64 << 10,
  FLUSH_INTERVAL_NS = 10 * OS_NS_PER_MS, // bounds what a crash loses
};

static const char ENDING[] = "\n]\n";

static char pattern[ANYDEV_MAX_PATH]; // absolute
static size_t literal_length;         // of the folder that made it so, where a % is just that
static char path[ANYDEV_MAX_PATH];

static struct output output;
static uint64_t written; // up to the ending
static uint64_t flushed_ns;
static size_t used;
static char buffer[BUFFER_BYTES + TRACE_FILE_ROOM + sizeof ENDING];

// ---- The name

anydev_status trace_file_set_pattern(const struct setting *setting) {
  for (const char *at = setting->value; (at = strchr(at, '%')); at += 2) {
    if (at[1] && strchr("ph%", at[1])) continue;
    return setting_reject(setting, "a path in which each % is part of %p, %h or %%");
  }
  char *absolute = os_absolute_path(setting->path);
  if (!absolute && errno == ENOMEM) return fail_no_memory();
  if (!absolute) return setting_reject(setting, "an absolute path, as the working folder is gone");
  size_t length = (size_t)snprintf(pattern, sizeof pattern, "%s", absolute);
  free(absolute);
  if (length >= sizeof pattern) return setting_reject(setting, "a shorter path");
  literal_length = length - strlen(setting->value);
  return ANYDEV_OK;
}

static const char *find_extension(void) {
  const char *name = strrchr(pattern, '/') + 1;
  const char *dot = strrchr(name, '.');
  return dot && dot != name ? dot : name + strlen(name);
}

// With `needs_id`, a pattern that has no %p gets one before its extension.
static int expand_pattern(bool needs_id) {
  char host[OS_MAX_HOST_NAME];
  os_get_host_name(host);
  for (const char *at = pattern + literal_length; (at = strchr(at, '%')); at += 2) {
    if (at[1] == 'p') needs_id = false;
  }
  const char *id_place = needs_id ? find_extension() : NULL;
  char *end = path;
  for (const char *at = pattern; end + sizeof host + sizeof ".4294967295" < path + sizeof path;) {
    if (at == id_place) end += sprintf(end, ".%u", os_process_id());
    char character = *at++;
    int placeholder = character == '%' && at > pattern + literal_length ? *at++ : 0;
    if (placeholder == 'p') {
      end += sprintf(end, "%u", os_process_id());
    } else if (placeholder == 'h') {
      end = stpcpy(end, host);
    } else {
      *end++ = character;
    }
    if (!character) return 0;
  }
  *end = '\0';
  return ENAMETOOLONG;
}

const char *trace_file_path(void) {
  return path;
}

// ---- Opening and closing

static int open_as(bool needs_id) {
  int error = expand_pattern(needs_id);
  return error ? error : output_open(&output, path);
}

int trace_file_open(bool is_child) {
  int error = open_as(is_child);
  return error == EBUSY ? open_as(true) : error;
}

bool trace_file_is_open(void) {
  return output.is_open;
}

void trace_file_close(void) {
  output_close(&output);
  written = 0;
  used = 0;
}

// ---- Writing

char *trace_file_reserve(void) {
  return buffer + used;
}

void trace_file_commit(const char *end) {
  used = (size_t)(end - buffer);
}

bool trace_file_is_due(uint64_t now_ns) {
  return used >= BUFFER_BYTES || now_ns >= flushed_ns + FLUSH_INTERVAL_NS;
}

int trace_file_flush(void) {
  if (used == 0) return 0;
  if (written == 0) buffer[0] = '['; // in place of the first comma
  memcpy(buffer + used, ENDING, sizeof ENDING);
  int error = output_write(&output, written, buffer, used + strlen(ENDING));
  if (!error) {
    written += used;
  } else if (written && output_truncate(&output, written + strlen(ENDING)) == 0) {
    output_write(&output, written, ENDING, strlen(ENDING));
  }
  used = 0;
  flushed_ns = os_now_ns();
  return error;
}
