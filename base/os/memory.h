// Pages straight from the system.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Zeroed pages, or with `accessible` false a range that faults when touched. On failure it
// sets errno and returns NULL.
void *os_map(size_t size, size_t alignment, bool accessible);

// For a range that is used here and there: only the pages that are touched take memory.
void *os_map_sparse(size_t size);

// Gives the system back the memory behind such a range, which then reads as zeros. It may decline.
void os_discard(void *address, size_t size);

// Zeroed pages that the children of later forks share, or NULL.
void *os_map_for_children(size_t size);

void os_unmap(void *address, size_t size);
