// Pages straight from the system.
#ifndef ANYDEV_BASE_OS_MEMORY_H
#define ANYDEV_BASE_OS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

// Zeroed pages, or with `accessible` false a range that faults when touched. NULL on failure.
void *os_map(size_t size, size_t alignment, bool accessible);
void os_unmap(void *address, size_t size);

#endif
