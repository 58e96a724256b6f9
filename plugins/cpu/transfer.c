// Copies and fills, shared among the threads when they are large.
#include <string.h>

#include "cpu/cpu.h"

// Below this, waking a thread costs more than it saves. A multiple of every pattern's size.
enum { MIN_PART_BYTES = 256 << 10, BLOCK_BYTES = 128 };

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

static void run_part(void *context, size_t part) {
  const struct transfer *transfer = context;
  size_t offset = part * transfer->part_size;
  size_t size = transfer->size - offset;
  if (size > transfer->part_size) size = transfer->part_size;
  if (transfer->from) {
    memcpy(transfer->to + offset, transfer->from + offset, size);
  } else {
    fill(transfer->to + offset, transfer->block, size);
  }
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
