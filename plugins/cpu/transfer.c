// Copies and fills, shared among the threads when they are large.
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "plugins/cpu/cpu.h"

// Below this, waking a thread costs more than it saves. A multiple of every pattern's size.
enum { MIN_PART_BYTES = 256 << 10, BLOCK_BYTES = 128 };

// So much would not stay in the cache anyway. libc cannot tell, since it sees one part at a time.
enum { STREAMING_BYTES = 32 << 20, MIN_STREAMED_ROW = 4 << 10 };

// However short a row is, it costs about as much as a line of the cache.
enum { ROW_COST_BYTES = 64 };

struct transfer {
  struct command command;
  char *to;
  const char *from; // NULL for a fill, which has one row
  size_t to_pitch, from_pitch;
  size_t row_bytes, rows;
  char block[]; // a fill's pattern, repeated to BLOCK_BYTES
};

// A part is a run of the bytes of all rows, as if they had no gaps between them.
struct division {
  const struct transfer *transfer;
  size_t size, part_size;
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
static const char *source_at(const struct transfer *transfer, size_t row, size_t column) {
  return transfer->from ? transfer->from + row * transfer->from_pitch + column : transfer->block;
}

static char *target_at(const struct transfer *transfer, size_t row, size_t column) {
  return transfer->to + row * transfer->to_pitch + column;
}

static void write_through_cache(const struct transfer *transfer, size_t row, size_t column,
                                size_t size) {
  if (transfer->from) {
    memcpy(target_at(transfer, row, column), source_at(transfer, row, column), size);
  } else {
    fill(target_at(transfer, row, column), source_at(transfer, row, column), size);
  }
}

static void write_past_cache(const struct transfer *transfer, size_t row, size_t column,
                             size_t size) {
  size_t head = -(uintptr_t)target_at(transfer, row, column) % BLOCK_BYTES;
  size_t tail = (size - head) % BLOCK_BYTES;
  write_through_cache(transfer, row, column, head);
  stream(target_at(transfer, row, column + head), source_at(transfer, row, column + head),
         transfer->from ? BLOCK_BYTES : 0, size - head - tail);
  write_through_cache(transfer, row, column + size - tail, tail);
}

static void run_part(void *context, size_t part) {
  const struct division *division = context;
  const struct transfer *transfer = division->transfer;
  size_t start = part * division->part_size;
  size_t left = MIN(division->size - start, division->part_size);
  size_t column = start % transfer->row_bytes;
  for (size_t row = start / transfer->row_bytes; left; row++, column = 0) {
    size_t size = MIN(transfer->row_bytes - column, left);
    if (division->size >= STREAMING_BYTES && size >= MIN_STREAMED_ROW) {
      write_past_cache(transfer, row, column, size);
    } else {
      write_through_cache(transfer, row, column, size);
    }
    left -= size;
  }
}

static bool run(anydev_plugin_queue *queue, struct command *command) {
  const struct transfer *transfer = (const struct transfer *)command;
  struct workers *workers = queue_workers(queue);
  size_t size = transfer->row_bytes * transfer->rows;
  size_t least = MIN_PART_BYTES / ROW_COST_BYTES * MIN(transfer->row_bytes, ROW_COST_BYTES);
  size_t share = size / workers_ideal_parts(workers);
  struct division division = {transfer, size, (share / least + 1) * least};
  workers_share(workers, (size - 1) / division.part_size + 1, run_part, &division);
  return true;
}

// ---- Submitting

size_t transfer_record_size(bool is_fill) {
  return sizeof(struct transfer) + (is_fill ? BLOCK_BYTES : 0);
}

void transfer_write_copy(void *record, const anydev_plugin_copy *copy) {
  *(struct transfer *)record = (struct transfer){
      {run},           copy->to.address, copy->from.address, copy->to_pitch, copy->from_pitch,
      copy->row_bytes, copy->rows};
}

void transfer_write_fill(void *record, const anydev_plugin_fill *given) {
  struct transfer *transfer = record;
  *transfer = (struct transfer){{run}, given->to.address, NULL, 0, 0, given->to.size, 1};
  for (size_t offset = 0; offset < BLOCK_BYTES; offset += given->pattern_size) {
    memcpy(transfer->block + offset, given->pattern, given->pattern_size);
  }
}

anydev_status cpu_copy_2d(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          const anydev_plugin_copy *copy) {
  (void)device;
  void *record = queue_reserve(queue, transfer_record_size(false));
  if (!record) return fail_no_memory();
  transfer_write_copy(record, copy);
  queue_submit(queue);
  return ANYDEV_OK;
}

anydev_status cpu_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                       const anydev_plugin_span *to, const anydev_plugin_span *from) {
  anydev_plugin_copy copy = copy_of_one_row(to, from);
  return cpu_copy_2d(device, queue, &copy);
}

anydev_status cpu_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                       const anydev_plugin_span *to, const void *pattern, size_t pattern_size) {
  (void)device;
  void *record = queue_reserve(queue, transfer_record_size(true));
  if (!record) return fail_no_memory();
  transfer_write_fill(record, &(anydev_plugin_fill){*to, pattern, pattern_size});
  queue_submit(queue);
  return ANYDEV_OK;
}
