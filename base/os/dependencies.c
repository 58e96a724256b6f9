#include "base/os/dependencies.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os/file.h"

enum { MAX_SEGMENTS = 32, MAX_TAGS = 128 };

bool os_library_folders(struct buffer *folders) {
  void *program = dlopen(NULL, RTLD_LAZY);
  Dl_serinfo sizes;
  if (!program || dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes) != 0) return false;
  Dl_serinfo *search = malloc(sizeof sizes + sizes.dls_size);
  if (!search) return false;
  *search = sizes;
  bool is_known = dlinfo(program, RTLD_DI_SERINFO, search) == 0;
  const Dl_serpath *paths = search->dls_serpath;
  for (unsigned i = 0; is_known && i < search->dls_cnt; i++) {
    buffer_append(folders, paths[i].dls_name, strlen(paths[i].dls_name) + 1);
  }
  free(search);
  return is_known && !folders->failed;
}

// Returns the size of the file, or 0 if no regular one has the name.
static uint64_t find(struct slice folders, const char *name, char path[PATH_MAX]) {
  struct os_file_state file = {0};
  if (strchr(name, '/')) {
    if (os_print_path(path, "%s", name)) os_examine_file(path, &file);
  } else {
    while (folders.length && file.type == OS_FILE_ABSENT) {
      const char *folder = slice_split(&folders, '\0').start;
      if (os_print_path(path, "%s/%s", folder, name)) os_examine_file(path, &file);
    }
  }
  return file.type == OS_FILE_REGULAR ? file.size : 0;
}

// ---- Reading a library, which may be any file at all. What cannot be read stays zero.

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;
typedef ElfW(Dyn) elf_tag;

struct library_file {
  int file;
  elf_segment segments[MAX_SEGMENTS];
  elf_tag tags[MAX_TAGS + 1]; // end with DT_NULL
  uint64_t names;             // where the table of strings lies
};

static bool read_at(const struct library_file *library, uint64_t offset, void *to, size_t size) {
  return pread(library->file, to, size, (off_t)offset) > 0;
}

static uint64_t offset_of(const struct library_file *library, uint64_t address) {
  for (size_t i = 0; i < MAX_SEGMENTS; i++) {
    const elf_segment *segment = &library->segments[i];
    if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
      return address - segment->p_vaddr + segment->p_offset;
    }
  }
  return 0;
}

// False too if it has a search path.
static bool read_tags(struct library_file *library) {
  elf_header header = {0};
  if (!read_at(library, 0, &header, sizeof header) || memcmp(&header, ELFMAG, SELFMAG) != 0 ||
      header.e_phentsize != sizeof(elf_segment) || header.e_phnum > MAX_SEGMENTS) {
    return false;
  }
  read_at(library, header.e_phoff, library->segments, header.e_phnum * sizeof(elf_segment));
  for (size_t i = 0; i < header.e_phnum; i++) {
    if (library->segments[i].p_type != PT_DYNAMIC) continue;
    read_at(library, library->segments[i].p_offset, library->tags, MAX_TAGS * sizeof(elf_tag));
  }
  for (const elf_tag *tag = library->tags; tag->d_tag != DT_NULL; tag++) {
    if (tag->d_tag == DT_RPATH || tag->d_tag == DT_RUNPATH) return false;
    if (tag->d_tag == DT_STRTAB) library->names = offset_of(library, tag->d_un.d_ptr);
  }
  return library->names != 0;
}

// ---- Listing

struct name {
  char text[NAME_MAX + 1];
};

static int compare_names(const void *left, const void *right) {
  return strcmp(left, right);
}

static char *list_large(const struct library_file *library, struct slice folders,
                        uint64_t least_size) {
  struct buffer names = {0};
  for (const elf_tag *tag = library->tags; tag->d_tag != DT_NULL; tag++) {
    if (tag->d_tag != DT_NEEDED) continue;
    struct name name = {0};
    char path[PATH_MAX];
    read_at(library, library->names + tag->d_un.d_val, name.text, NAME_MAX);
    if (find(folders, name.text, path) >= least_size) buffer_append(&names, &name, sizeof name);
  }
  size_t count = BUFFER_COUNT(&names, struct name);
  if (count) qsort(names.data, count, sizeof(struct name), compare_names);
  struct buffer lines = {.failed = names.failed};
  BUFFER_FOR_EACH (struct name, name, &names) {
    buffer_print(&lines, "%s\n", name->text);
  }
  buffer_free(&names);
  if (lines.failed) buffer_free(&lines);
  return lines.data;
}

char *os_large_dependencies(const char *name, uint64_t least_size) {
  struct buffer folders = {0};
  struct library_file library = {.file = -1};
  char path[PATH_MAX];
  if (os_library_folders(&folders) && find(buffer_slice(&folders), name, path)) {
    library.file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  }
  char *lines = NULL;
  if (library.file >= 0) {
    if (read_tags(&library)) lines = list_large(&library, buffer_slice(&folders), least_size);
    close(library.file);
  }
  buffer_free(&folders);
  return lines;
}
