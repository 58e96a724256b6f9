// anydev's part in the races that take nanoseconds. benchmarks/sycl.cpp runs them too, so this is
// also C++.
#pragma once

#include "cli/bench/give_up.h"
#include "cli/bench/inputs.h"

enum { SMALL_SIZE = 4096, QUERIED_COUNT = 100000, QUERIED_SIZE = 256 };

// Makes the compiler produce a value that nothing reads.
static inline void keep(const void *value) {
  __asm__ volatile("" : : "r"(value) : "memory");
}

static inline void get_device(void *unused, size_t repeats) {
  (void)unused;
  while (repeats--) {
    keep(anydev_get_device());
  }
}

static inline void set_device(void *device, size_t repeats) {
  while (repeats--) {
    must(anydev_set_device((anydev_device *)device));
  }
}

static inline void index_and_back(void *context, size_t repeats) {
  anydev_device *device = (anydev_device *)context;
  while (repeats--) {
    must(anydev_device_from_index(anydev_device_to_index(device), &device));
  }
}

static inline void alloc_and_free(anydev_device *device, anydev_memory_kind kind, size_t repeats) {
  while (repeats--) {
    void *memory;
    must(anydev_alloc(device, kind, SMALL_SIZE, &memory));
    must(anydev_free(memory));
  }
}

// Addresses inside allocations, visited in no order.
struct queries {
  char *bases[QUERIED_COUNT];
  size_t asked;
};

static inline const char *next_query(struct queries *queries) {
  uint64_t bits = scramble(queries->asked++);
  return queries->bases[bits * QUERIED_COUNT >> 32] + bits % QUERIED_SIZE;
}

static inline void query_pointers(void *queries, size_t repeats) {
  while (repeats--) {
    anydev_pointer_info info;
    must(anydev_pointer_query(next_query((struct queries *)queries), &info));
  }
}
