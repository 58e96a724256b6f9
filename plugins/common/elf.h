// Reading the symbols of a 64-bit ELF file that lies in memory, at any alignment.
#ifndef ANYDEV_COMMON_ELF_H
#define ANYDEV_COMMON_ELF_H

#include <elf.h>

#include "common/host.h"

// Zeroed if the file is too short to have one.
Elf64_Ehdr elf_header(const char *file, size_t size);

// Whether its tables and sections all lie inside it.
bool elf_is_whole(const char *file, size_t size);

// Visits each symbol of a file that is whole, until `visit` fails.
typedef anydev_status (*elf_visitor)(void *context, const Elf64_Sym *symbol, const char *name);
anydev_status elf_visit_symbols(const char *file, size_t size, elf_visitor visit, void *context);

#endif
