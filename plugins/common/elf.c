#include "plugins/common/elf.h"

#include <string.h>

Elf64_Ehdr elf_header(struct slice file) {
  Elf64_Ehdr header = {0};
  if (elf_holds(file.length, 0, sizeof header)) memcpy(&header, file.start, sizeof header);
  return header;
}

Elf64_Shdr elf_section(struct slice file, size_t index) {
  Elf64_Shdr section;
  memcpy(&section, file.start + elf_header(file).e_shoff + index * sizeof section, sizeof section);
  return section;
}

bool elf_is_whole(struct slice file) {
  Elf64_Ehdr header = elf_header(file);
  if (header.e_shentsize != sizeof(Elf64_Shdr) ||
      !elf_holds(file.length, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)) ||
      !elf_holds(file.length, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))) {
    return false;
  }
  for (size_t i = 0; i < header.e_shnum; i++) {
    Elf64_Shdr section = elf_section(file, i);
    // Some of NVIDIA's own types of section, such as shared memory, take no room in the file.
    bool is_stored = section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC;
    if (is_stored && !elf_holds(file.length, section.sh_offset, section.sh_size)) return false;
    if (section.sh_type != SHT_SYMTAB) continue;
    if (section.sh_link >= header.e_shnum) return false;
    if (elf_section(file, section.sh_link).sh_type != SHT_STRTAB) return false;
  }
  return true;
}

static anydev_status visit_table(struct slice file, Elf64_Shdr table, Elf64_Shdr names,
                                 elf_visitor visit, void *context) {
  for (size_t i = 0; i < table.sh_size / sizeof(Elf64_Sym); i++) {
    Elf64_Sym symbol;
    memcpy(&symbol, file.start + table.sh_offset + i * sizeof symbol, sizeof symbol);
    if (symbol.st_name >= names.sh_size) continue;
    const char *name = file.start + names.sh_offset + symbol.st_name;
    if (memchr(name, '\0', names.sh_size - symbol.st_name)) TRY(visit(context, &symbol, name));
  }
  return ANYDEV_OK;
}

anydev_status elf_visit_symbols(struct slice file, elf_visitor visit, void *context) {
  Elf64_Ehdr header = elf_header(file);
  for (size_t i = 0; i < header.e_shnum; i++) {
    Elf64_Shdr section = elf_section(file, i);
    if (section.sh_type != SHT_SYMTAB) continue;
    TRY(visit_table(file, section, elf_section(file, section.sh_link), visit, context));
  }
  return ANYDEV_OK;
}
