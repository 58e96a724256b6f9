// The wrapping of every file that anydev stores: 8 bytes of magic, a version, the contents, and a
// checksum of all that comes before it. Both numbers are as in wire.h.
#pragma once

#include "base/wire.h"

enum { CONTAINER_MAGIC_SIZE = 8 };

// Between these two, add the contents to `file`, which starts empty.
void container_begin(struct buffer *file, const char *magic, uint64_t version);
void container_end(struct buffer *file);

// False if the file is of another kind, truncated or damaged. `contents` points into it.
bool container_open(struct slice file, const char *magic, uint64_t *version,
                    struct wire_reader *contents);
