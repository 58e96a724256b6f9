#include "base/container.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"

enum { CHECKSUM_SIZE = 8 };

void container_begin(struct buffer *file, const char *magic, uint64_t version) {
  assert(file->size == 0);
  buffer_append(file, magic, CONTAINER_MAGIC_SIZE);
  wire_put_number(file, version);
}

void container_end(struct buffer *file) {
  if (!file->failed) wire_put_number(file, hash_bytes(file->data, file->size));
}

bool container_open(struct slice file, const char *magic, uint64_t *version,
                    struct wire_reader *contents) {
  if (file.length < CONTAINER_MAGIC_SIZE + CHECKSUM_SIZE) return false;
  if (memcmp(file.start, magic, CONTAINER_MAGIC_SIZE) != 0) return false;
  const char *end = slice_end(file) - CHECKSUM_SIZE;
  struct wire_reader checksum = {{end, CHECKSUM_SIZE}, false};
  if (wire_get_number(&checksum) != hash_bytes(file.start, file.length - CHECKSUM_SIZE))
    return false;
  *contents = (struct wire_reader){slice_between(file.start + CONTAINER_MAGIC_SIZE, end), false};
  *version = wire_get_number(contents);
  return !contents->failed;
}
