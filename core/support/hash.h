// A fast checksum against accidents. Saved files contain it, so it must never change.
#ifndef ANYDEV_SUPPORT_HASH_H
#define ANYDEV_SUPPORT_HASH_H

#include <stddef.h>
#include <stdint.h>

// XXH3, 64 bits.
uint64_t hash_bytes(const void *data, size_t size);

#endif
