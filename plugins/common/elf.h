// Reading the sections and symbols of a 64-bit ELF file that lies in memory, at any alignment.
#pragma once

#include <elf.h>

#include "plugins/common/host.h"

static inline bool elf_holds(size_t file_size, uint64_t offset, uint64_t size) {
  return offset <= file_size && size <= file_size - offset;
}

// Zeroed if the file is too short to have one.
Elf64_Ehdr elf_header(struct slice file);

// Whether its tables and sections all lie inside it.
bool elf_is_whole(struct slice file);

// These two take a file that is whole. The visits end when one fails.
Elf64_Shdr elf_section(struct slice file, size_t index);
typedef anydev_status (*elf_visitor)(void *context, const Elf64_Sym *symbol, const char *name);
anydev_status elf_visit_symbols(struct slice file, elf_visitor visit, void *context);
