// A cubin is an ELF file, in which a flag on a function's symbol makes it a kernel.
#include <elf.h>
#include <string.h>

#include "cuda/image.h"

enum { SYMBOL_IS_KERNEL = 0x10 }; // in st_other

// A section of attributes is a run of records. NVIDIA does not document them, but cuobjdump -elf
// prints them by name.
enum { SECTION_OF_ATTRIBUTES = SHT_LOPROC, FORMAT_WITH_DATA = 4 };
enum { ATTRIBUTE_PARAM = 0x17, ATTRIBUTE_PARAM_BYTES = 0x19, PARAM_SIZE_SHIFT = 18 };

struct record {
  uint8_t format, attribute;
  uint16_t value; // or the size of the data that follows
};

struct param_record {
  uint32_t unused;
  uint16_t index, offset;
  uint32_t size_and_flags;
};

static bool holds(struct bytes image, uint64_t offset, uint64_t size) {
  return offset <= image.size && size <= image.size - offset;
}

// By copy, since the image may not be aligned.
static Elf64_Ehdr header_of(struct bytes image) {
  Elf64_Ehdr header = {0};
  if (holds(image, 0, sizeof header)) memcpy(&header, image.data, sizeof header);
  return header;
}

static Elf64_Shdr section_of(struct bytes image, size_t index) {
  Elf64_Shdr section;
  memcpy(&section, image.data + header_of(image).e_shoff + index * sizeof section, sizeof section);
  return section;
}

bool is_cubin(struct bytes image) {
  return image.size >= SELFMAG && memcmp(image.data, ELFMAG, SELFMAG) == 0;
}

static bool is_whole(struct bytes image) {
  Elf64_Ehdr header = header_of(image);
  if (header.e_shentsize != sizeof(Elf64_Shdr) ||
      !holds(image, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)) ||
      !holds(image, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))) {
    return false;
  }
  for (size_t i = 0; i < header.e_shnum; i++) {
    Elf64_Shdr section = section_of(image, i);
    // Some of NVIDIA's own types of section, such as shared memory, take no room in the file.
    bool is_stored = section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC;
    if (is_stored && !holds(image, section.sh_offset, section.sh_size)) return false;
    if (section.sh_type != SHT_SYMTAB) continue;
    if (section.sh_link >= header.e_shnum) return false;
    if (section_of(image, section.sh_link).sh_type != SHT_STRTAB) return false;
  }
  return true;
}

anydev_status cubin_check(struct bytes image) {
  if (!is_whole(image)) return fail(ANYDEV_ERROR_BUILD, "the cubin is truncated or damaged");
  if (header_of(image).e_machine == EM_CUDA) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BUILD, "the binary is an ELF file, but not a cubin");
}

// Leaves the count unknown unless the parameters that it sees add up to the kernel's total.
static void read_params(struct bytes records, struct entry *entry) {
  size_t count = 0;
  size_t end = 0;
  size_t total = 0;
  struct record record;
  struct param_record param;
  for (size_t at = 0; holds(records, at, sizeof record);) {
    memcpy(&record, records.data + at, sizeof record);
    at += sizeof record;
    if (record.attribute == ATTRIBUTE_PARAM_BYTES) total = record.value;
    if (record.attribute == ATTRIBUTE_PARAM && holds(records, at, sizeof param)) {
      memcpy(&param, records.data + at, sizeof param);
      if (param.index >= ANYDEV_MAX_ARGS || count++ == ANYDEV_MAX_ARGS) return;
      size_t size = entry->param_sizes[param.index] = param.size_and_flags >> PARAM_SIZE_SHIFT;
      if (param.offset + size > end) end = param.offset + size;
    }
    if (record.format == FORMAT_WITH_DATA) at += record.value;
  }
  if (end == total) entry->param_count = count;
}

static void find_params(struct bytes image, size_t code_section, struct entry *entry) {
  entry->param_count = ANYDEV_UNKNOWN_COUNT;
  for (size_t i = 0; i < header_of(image).e_shnum; i++) {
    Elf64_Shdr section = section_of(image, i);
    if (section.sh_type == SECTION_OF_ATTRIBUTES && section.sh_info == code_section &&
        holds(image, section.sh_offset, section.sh_size)) {
      read_params((struct bytes){image.data + section.sh_offset, section.sh_size}, entry);
    }
  }
}

static anydev_status read_symbols(struct bytes image, Elf64_Shdr table, struct entries *entries) {
  Elf64_Shdr names = section_of(image, table.sh_link);
  for (size_t i = 0; i < table.sh_size / sizeof(Elf64_Sym); i++) {
    Elf64_Sym symbol;
    memcpy(&symbol, image.data + table.sh_offset + i * sizeof symbol, sizeof symbol);
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !(symbol.st_other & SYMBOL_IS_KERNEL) ||
        symbol.st_shndx == SHN_UNDEF || symbol.st_name >= names.sh_size) {
      continue;
    }
    struct bytes name = {image.data + names.sh_offset + symbol.st_name,
                         names.sh_size - symbol.st_name};
    struct entry *entry = entries_add(entries, name);
    if (!entry) return fail_no_memory();
    find_params(image, symbol.st_shndx, entry);
  }
  return ANYDEV_OK;
}

anydev_status cubin_read_entries(struct bytes image, struct entries *entries) {
  for (size_t i = 0; i < header_of(image).e_shnum; i++) {
    Elf64_Shdr section = section_of(image, i);
    if (section.sh_type == SHT_SYMTAB) TRY(read_symbols(image, section, entries));
  }
  return ANYDEV_OK;
}
