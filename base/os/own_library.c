// What this library knows of its own file. It is apart from library.c, so that only those who use
// it pay for its constructor.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/library.h"

static char own_folder[PATH_MAX];
static const ElfW(Ehdr) * own_header;

// Runs at load time, because the loader's name for us may be relative to a working directory that
// the application then leaves.
__attribute__((constructor(101))) static void locate_self(void) {
  Dl_info self;
  if (!dladdr(own_folder, &self)) return;
  own_header = self.dli_fbase;
  char *slash = realpath(self.dli_fname, own_folder) ? strrchr(own_folder, '/') : NULL;
  *(slash ? slash : own_folder) = '\0';
}

const char *os_own_folder(void) {
  return own_folder[0] ? own_folder : NULL;
}

static bool is_cut_short(int file, const ElfW(Ehdr) * header, uint64_t file_size) {
  for (unsigned i = 0; i < header->e_phnum; i++) {
    ElfW(Phdr) segment;
    off_t position = (off_t)(header->e_phoff + i * sizeof segment);
    if (pread(file, &segment, sizeof segment, position) != sizeof segment) return true;
    if (segment.p_offset > file_size || segment.p_filesz > file_size - segment.p_offset) {
      return true;
    }
  }
  // The section table comes last. The loader ignores it, but without it the file is not whole.
  return header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize > file_size;
}

static const char *find_defect(int file) {
  struct stat status;
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return "is not a regular file";
  ElfW(Ehdr) header = {0};
  ssize_t count = read(file, &header, sizeof header);
  if (count == 0) return "is empty or truncated";
  if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return "is not a shared library";
  if (count != sizeof header) return "is truncated";
  if (own_header && (header.e_ident[EI_CLASS] != own_header->e_ident[EI_CLASS] ||
                     header.e_ident[EI_DATA] != own_header->e_ident[EI_DATA] ||
                     header.e_machine != own_header->e_machine)) {
    return "was built for another architecture";
  }
  return is_cut_short(file, &header, (uint64_t)status.st_size) ? "is truncated" : NULL;
}

int os_library_check(const char *path, const char **defect) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file < 0) return errno;
  *defect = find_defect(file);
  close(file);
  return 0;
}
