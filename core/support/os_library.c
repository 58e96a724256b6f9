#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/error.h"
#include "support/os.h"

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

const char *os_library_folder(void) {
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

// Says what dlopen would not: it dies of SIGBUS on a truncated file, blocks on a FIFO, and reports
// a library for another processor as missing.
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

// glibc's dlerror sets errno, if the failure had one.
static anydev_status fail_to_load(const char *path) {
  errno = 0;
  const char *reason = dlerror();
  anydev_status status = errno == ENOMEM ? ANYDEV_ERROR_OUT_OF_MEMORY : ANYDEV_ERROR_BACKEND;
  return fail(status, "cannot load %s: %s", path, reason);
}

anydev_status os_library_load(const char *path, const char *symbol, os_function *function) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file < 0) return fail(ANYDEV_ERROR_BACKEND, "cannot open %s: %s", path, strerror(errno));
  const char *defect = find_defect(file);
  close(file);
  if (defect) return fail(ANYDEV_ERROR_BACKEND, "%s %s", path, defect);

  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library) return fail_to_load(path);
  void *address = dlsym(library, symbol);
  if (!address) return fail(ANYDEV_ERROR_BACKEND, "%s does not export %s", path, symbol);
  memcpy(function, &address, sizeof *function);
  return ANYDEV_OK;
}
