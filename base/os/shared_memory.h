// Memory that two processes share, and keeping their addresses apart so that both can have it at
// one. Functions that return int give 0 or an errno value.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// ---- A file with no path, which ends with its last descriptor and mapping

// Nobody can shrink it, which would make a mapping of it fault. `name` shows in /proc.
int os_shared_create(const char *name, int *file);
int os_shared_grow(int file, uint64_t size); // unless it is that large already
int os_shared_duplicate(const char *name, int file, int *copy);
void os_shared_discard(int file, uint64_t offset, size_t size); // frees its pages
void os_shared_close(int file);

// Both replace what the caller has at `address`. Nobody else sees what is written to the second.
int os_shared_map(int file, uint64_t offset, void *address, size_t size);
int os_shared_map_privately(int file, uint64_t offset, void *address, size_t size);

// ---- Addresses

size_t os_page_size(void);

// Reserves just these pages. EEXIST if any of them is in use.
int os_claim_range(void *address, size_t size);
void os_release_range(void *address, size_t size);

// From one to two times that far down, at random. It may be in use.
char *os_pick_address_below(char *top, size_t distance, size_t alignment);

// Makes this process's later mappings fall far below an address that another process has just been
// given, so that the two can nearly always claim each other's ranges. Call it once, on one thread.
void os_keep_clear_of(uintptr_t address);
