// A cubin is an ELF file, in which a flag on a function's symbol makes it a kernel.
#include <string.h>

#include "plugins/common/elf.h"
#include "plugins/cuda/image.h"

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

bool is_cubin(struct slice image) {
  return image.length >= SELFMAG && memcmp(image.start, ELFMAG, SELFMAG) == 0;
}

anydev_status cubin_check(struct slice image) {
  if (!elf_is_whole(image)) {
    return fail(ANYDEV_ERROR_BUILD, "the cubin is truncated or damaged");
  }
  if (elf_header(image).e_machine == EM_CUDA) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BUILD, "the binary is an ELF file, but not a cubin");
}

// Leaves the count unknown unless the parameters that it sees add up to the kernel's total.
static void read_params(struct slice records, struct entry *entry) {
  size_t count = 0;
  size_t end = 0;
  size_t total = 0;
  struct record record;
  struct param_record param;
  for (size_t at = 0; elf_holds(records.length, at, sizeof record);) {
    memcpy(&record, records.start + at, sizeof record);
    at += sizeof record;
    if (record.attribute == ATTRIBUTE_PARAM_BYTES) total = record.value;
    if (record.attribute == ATTRIBUTE_PARAM && elf_holds(records.length, at, sizeof param)) {
      memcpy(&param, records.start + at, sizeof param);
      if (param.index >= ANYDEV_MAX_ARGS || count++ == ANYDEV_MAX_ARGS) return;
      size_t size = entry->param_sizes[param.index] = param.size_and_flags >> PARAM_SIZE_SHIFT;
      if (param.offset + size > end) end = param.offset + size;
    }
    if (record.format == FORMAT_WITH_DATA) at += record.value;
  }
  if (end == total) entry->param_count = count;
}

static void find_params(struct slice image, size_t code_section, struct entry *entry) {
  entry->param_count = ANYDEV_UNKNOWN_COUNT;
  for (size_t i = 0; i < elf_header(image).e_shnum; i++) {
    Elf64_Shdr section = elf_section(image, i);
    if (section.sh_type == SECTION_OF_ATTRIBUTES && section.sh_info == code_section &&
        elf_holds(image.length, section.sh_offset, section.sh_size)) {
      read_params((struct slice){image.start + section.sh_offset, section.sh_size}, entry);
    }
  }
}

struct reading {
  struct slice image;
  struct buffer *entries;
};

static anydev_status add_if_kernel(void *context, const Elf64_Sym *symbol, const char *name) {
  const struct reading *reading = context;
  if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !(symbol->st_other & SYMBOL_IS_KERNEL) ||
      symbol->st_shndx == SHN_UNDEF) {
    return ANYDEV_OK;
  }
  struct entry *entry = entries_add(reading->entries, slice_of(name));
  if (!entry) return fail_no_memory();
  find_params(reading->image, symbol->st_shndx, entry);
  return ANYDEV_OK;
}

anydev_status cubin_read_entries(struct slice image, struct buffer *entries) {
  return elf_visit_symbols(image, add_if_kernel, &(struct reading){image, entries});
}
