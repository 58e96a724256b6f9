// How much local memory a compiled kernel declares. Its `local` variables are the module's
// thread-local objects, and each one's symbol names the function that it is in.
#include <stdlib.h>

#include "plugins/common/elf.h"
#include "plugins/cpu/module.h"

#define IN_A_FUNCTION "_ZZN3clc7program12_GLOBAL__N_1" // then the length of its name, and the name

// A kernel's function may have a form that is split at the barriers, or have had to be renamed.
static const struct {
  const char *prefix, *suffix;
} spellings[] = {{"", ""}, {"__split_", ""}, {"", "__"}};

struct tally {
  const char *kernel;
  uint64_t bytes[COUNT_OF(spellings)];
};

static anydev_status add_variable(void *context, const Elf64_Sym *symbol, const char *name) {
  struct tally *tally = context;
  if (ELF64_ST_TYPE(symbol->st_info) != STT_TLS || !text_skip(&name, IN_A_FUNCTION))
    return ANYDEV_OK;
  char *function;
  size_t length = strtoul(name, &function, 10);
  for (size_t i = 0; i < COUNT_OF(spellings); i++) {
    const char *rest = function;
    if (text_skip(&rest, spellings[i].prefix) && text_skip(&rest, tally->kernel) &&
        text_skip(&rest, spellings[i].suffix) && rest == function + length) {
      tally->bytes[i] += symbol->st_size;
    }
  }
  return ANYDEV_OK;
}

size_t module_local_bytes(struct slice library, const char *kernel) {
  struct tally tally = {.kernel = kernel};
  if (elf_is_whole(library)) elf_visit_symbols(library, add_variable, &tally);
  uint64_t most = 0;
  for (size_t i = 0; i < COUNT_OF(spellings); i++) {
    most = MAX(most, tally.bytes[i]);
  }
  return most;
}
