// Copies and fills, shared among the threads when they are large.
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "plugins/cpu/cpu.h"

// Below this, waking a thread costs more than it saves. A multiple of every pattern's size.
enum { MIN_PART_BYTES = 256 << 10, BLOCK_BYTES = 128 };

// So much would not stay in the cache anyway. libc cannot tell, since it sees one part at a time.
enum { STREAMING_BYTES = 32 << 20 };

struct transfer {
  struct command command;
  char *to;
  const char *from; // NULL for a fill
  size_t size, part_size;
  char block[]; // a fill's pattern, repeated to BLOCK_BYTES
};

static void fill(char *to, const char *pattern, size_t size) {
  char block[BLOCK_BYTES]; // a copy that cannot alias `to`, so that it stays in registers
  memcpy(block, pattern, sizeof block);
  if (memcmp(block, block + 1, sizeof block - 1) == 0) {
    memset(to, block[0], size);
    return;
  }
  for (; size >= sizeof block; size -= sizeof block, to += sizeof block) {
    memcpy(to, block, sizeof block);
  }
  memcpy(to, pattern, size);
}

// Writes whole blocks past the cache, which spares reading the lines that they replace. `to` starts
// a line, and `from` moves on by `step` for each block.
static void stream(char *to, const char *from, size_t step, size_t size) {
  for (const char *end = to + size; to < end; to += BLOCK_BYTES, from += step) {
#ifdef __SSE2__
#pragma GCC unroll 8
    for (size_t i = 0; i < BLOCK_BYTES / sizeof(__m128i); i++) {
      _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
    }
#else
    memcpy(to, from, BLOCK_BYTES);
#endif
  }
#ifdef __SSE2__
  _mm_sfence(); // no atomic orders such stores
#endif
}

// A pattern's size divides the address, so every cut falls at the start of one.
static const char *source_at(const struct transfer *transfer, size_t offset) {
  return transfer->from ? transfer->from + offset : transfer->block;
}

static void write_through_cache(const struct transfer *transfer, size_t offset, size_t size) {
  if (transfer->from) {
    memcpy(transfer->to + offset, source_at(transfer, offset), size);
  } else {
    fill(transfer->to + offset, source_at(transfer, offset), size);
  }
}

static void run_part(void *context, size_t part) {
  const struct transfer *transfer = context;
  size_t offset = part * transfer->part_size;
  size_t size = MIN(transfer->size - offset, transfer->part_size);
  if (transfer->size < STREAMING_BYTES || size < BLOCK_BYTES) {
    write_through_cache(transfer, offset, size);
    return;
  }
  size_t head = -(uintptr_t)(transfer->to + offset) % BLOCK_BYTES;
  size_t tail = (size - head) % BLOCK_BYTES;
  write_through_cache(transfer, offset, head);
  stream(transfer->to + offset + head, source_at(transfer, offset + head),
         transfer->from ? BLOCK_BYTES : 0, size - head - tail);
  write_through_cache(transfer, offset + size - tail, tail);
}

static bool run(anydev_plugin_queue *queue, struct command *command) {
  struct transfer *transfer = (struct transfer *)command;
  struct workers *workers = queue_workers(queue);
  size_t share = transfer->size / workers_ideal_parts(workers);
  transfer->part_size = (share / MIN_PART_BYTES + 1) * MIN_PART_BYTES;
  workers_share(workers, (transfer->size - 1) / transfer->part_size + 1, run_part, transfer);
  return true;
}

anydev_status cpu_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                       const anydev_plugin_span *to, const anydev_plugin_span *from) {
  (void)device;
  struct transfer *transfer = queue_reserve(queue, sizeof *transfer);
  if (!transfer) return fail_no_memory();
  *transfer = (struct transfer){{run}, to->address, from->address, to->size, 0};
  queue_submit(queue);
  return ANYDEV_OK;
}

anydev_status cpu_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                       const anydev_plugin_span *to, const void *pattern, size_t pattern_size) {
  (void)device;
  struct transfer *transfer = queue_reserve(queue, sizeof *transfer + BLOCK_BYTES);
  if (!transfer) return fail_no_memory();
  *transfer = (struct transfer){{run}, to->address, NULL, to->size, 0};
  for (size_t offset = 0; offset < BLOCK_BYTES; offset += pattern_size) {
    memcpy(transfer->block + offset, pattern, pattern_size);
  }
  queue_submit(queue);
  return ANYDEV_OK;
}
