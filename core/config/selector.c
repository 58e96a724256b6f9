#include "core/config/selector.h"

#include <stdlib.h>
#include <string.h>

// ---- Words

static const struct {
  const char *spelling, *name;
} backend_spellings[] = {
    {"level-zero", "level_zero"}, {"ext_oneapi_level_zero", "level_zero"},
    {"ext_oneapi_cuda", "cuda"},  {"ext_oneapi_hip", "hip"},
    {"native_cpu", "cpu"},        {"ext_oneapi_native_cpu", "cpu"},
};

// Known even with no plugin configured, so that a selector written for oneAPI is understood.
static const char *const oneapi_backends[] = {"opencl", "level_zero", "cuda", "hip"};

static const struct {
  const char *word;
  anydev_device_type type;
} device_types[] = {
    {"cpu", ANYDEV_DEVICE_CPU},          {"gpu", ANYDEV_DEVICE_GPU},
    {"acc", ANYDEV_DEVICE_ACCELERATOR},  {"accelerator", ANYDEV_DEVICE_ACCELERATOR},
    {"fpga", ANYDEV_DEVICE_ACCELERATOR}, {"custom", ANYDEV_DEVICE_CUSTOM},
};

struct slice selector_canonical_backend(struct slice name) {
  for (size_t i = 0; i < COUNT_OF(backend_spellings); i++) {
    if (slice_is(name, backend_spellings[i].spelling)) return slice_of(backend_spellings[i].name);
  }
  return name;
}

const char *selector_find_oneapi_backend(struct suggestion *word) {
  struct slice name = selector_canonical_backend(word->word);
  for (size_t i = 0; i < COUNT_OF(oneapi_backends); i++) {
    if (slice_is(name, oneapi_backends[i])) return oneapi_backends[i];
    suggestion_offer(word, oneapi_backends[i]);
  }
  return NULL;
}

int selector_find_type(struct suggestion *word) {
  for (size_t i = 0; i < COUNT_OF(device_types); i++) {
    if (slice_is(word->word, device_types[i].word)) return (int)device_types[i].type;
    suggestion_offer(word, device_types[i].word);
  }
  return SELECTOR_ANY;
}

bool selector_reserves(struct slice name) {
  int type = selector_find_type(&(struct suggestion){.word = name});
  return slice_starts_with_digit(name) || (type != SELECTOR_ANY && type != ANYDEV_DEVICE_CPU);
}

// ---- Matching

void selector_free(struct selector *selector) {
  free(selector->terms);
  *selector = (struct selector){0};
}

static bool covers_backend(const struct selector_term *term, const char *backend) {
  return !term->backend || strcmp(term->backend, backend) == 0;
}

static bool covers_every_device(const struct selector_term *term) {
  return term->type == SELECTOR_ANY && term->number == SELECTOR_ANY && !term->has_uuid &&
         !term->pci_address[0];
}

// DPC++ hides these two platforms before it counts, and knows them by these names.
bool selector_numbers_device(const struct selector *selector, const anydev_device_info *info) {
  if (!selector->is_oneapi || strcmp(info->backend, "opencl") != 0) return true;
  return !strstr(info->driver, "NVIDIA CUDA") &&
         !strstr(info->driver, "AMD Accelerated Parallel Processing");
}

// To DPC++, "*:0" is the first device of each of its own backends.
static bool reaches_backend(const struct selector *selector, const struct selector_term *term,
                            const char *backend) {
  bool is_oneapi_number = selector->is_oneapi && !term->backend && term->number != SELECTOR_ANY;
  if (!is_oneapi_number) return covers_backend(term, backend);
  return selector_find_oneapi_backend(&(struct suggestion){.word = slice_of(backend)}) != NULL;
}

static bool term_matches(const struct selector_term *term, const anydev_device_info *info,
                         int number) {
  if (term->type != SELECTOR_ANY && term->type != (int)info->type) return false;
  if (term->number != SELECTOR_ANY && term->number != number) return false;
  if (term->pci_address[0] && strcmp(term->pci_address, info->pci_address) != 0) return false;
  return !term->has_uuid || (info->has_uuid && memcmp(term->uuid, info->uuid, 16) == 0);
}

bool selector_matches(const struct selector *selector, const anydev_device_info *info, int number) {
  bool has_accepting_term = false;
  bool accepted = false;
  for (size_t i = 0; i < selector->count; i++) {
    const struct selector_term *term = &selector->terms[i];
    bool matches =
        reaches_backend(selector, term, info->backend) && term_matches(term, info, number);
    if (term->discards && matches) return false;
    has_accepting_term |= !term->discards;
    accepted |= matches;
  }
  return accepted || !has_accepting_term;
}

bool selector_excludes_backend(const struct selector *selector, const char *backend) {
  bool has_accepting_term = false;
  bool might_accept = false;
  for (size_t i = 0; i < selector->count; i++) {
    const struct selector_term *term = &selector->terms[i];
    bool covers = reaches_backend(selector, term, backend);
    if (term->discards && covers && covers_every_device(term)) return true;
    has_accepting_term |= !term->discards;
    might_accept |= !term->discards && covers;
  }
  return has_accepting_term && !might_accept;
}

bool selector_counts_to(const struct selector *selector, const char *backend, int number) {
  for (size_t i = 0; i < selector->count; i++) {
    const struct selector_term *term = &selector->terms[i];
    if (term->number >= number && covers_backend(term, backend)) return true;
  }
  return false;
}
