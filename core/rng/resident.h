// Keeping MT19937's state, and the jumps that split its stream, on the device.
#pragma once

#include "core/rng/engine.h"

enum { MAX_SEGMENTS = 256 }; // in one launch

// Orders the queue after the state's last use, brings the state into step, and provides the jumps
// for this many segments.
anydev_status resident_prepare(anydev_queue *queue, anydev_rng *rng, size_t segments);

// Follows whatever was submitted after resident_prepare.
anydev_status resident_mark(anydev_queue *queue, struct resident_twister *twister);

void resident_skip(struct resident_twister *twister, uint64_t words);
void resident_free(struct resident_twister *twister);
