// Kernel cache entries, and the saved programs inside them. Whatever an entry holds, the build
// succeeds, and leaves an entry that the next build loads. A program that loads can be saved again.
//
// An input is a byte of flags, then a saved program from after its magic up to its checksum. The
// rest is put around it here, since a fuzzer cannot guess a key or a checksum.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/wire.h"
#include "cache/stub_compiler.h"
#include "core/program/cache/entry.h"
#include "fuzz.h"

// Each flag leaves one more part to the input.
enum { OWN_SAVED_MAGIC = 1, OWN_SAVED_CHECKSUM = 2, OWN_ENTRY_KEY = 4, OWN_ENTRY_CHECKSUM = 8 };
enum { MAGIC_SIZE = 8, VERSION_SIZE = 8, KEY_SIZE = 16 };
enum { ENTRY_HEADER_SIZE = MAGIC_SIZE + VERSION_SIZE + KEY_SIZE };

static struct stub_control stub = {.binary_size = 4};
static struct cache_settings settings = {.folder = "/tmp/anydev-fuzz-XXXXXX"};
static struct store store;
static struct store_file entry;
static char headers[ENTRY_HEADER_SIZE + MAGIC_SIZE]; // of the genuine entry and its saved program
static anydev_device *device;

// ---- Setting up

static void build(void) {
  anydev_program *program;
  anydev_kernel *kernel;
  REQUIRE(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, "source", 0, NULL, &program) ==
          ANYDEV_OK);
  REQUIRE(anydev_kernel_get(program, "test", &kernel) == ANYDEV_OK);
  anydev_program_destroy(program);
}

static void remove_folder(void) {
  store_remove(&store, entry.name);
  unlinkat(store.folder, "../fuzz.conf", 0);
  unlinkat(store.folder, "../kernels", AT_REMOVEDIR);
  rmdir(settings.folder);
}

static void start_library(void) {
  char path[ANYDEV_MAX_PATH + 16];
  snprintf(path, sizeof path, "%s/fuzz.conf", settings.folder);
  FILE *config = fopen(path, "w");
  REQUIRE(config);
  fputs("[plugin stub]\npath = " STUB_PLUGIN "\ndriver = stub\n", config);
  fclose(config);
  anydev_init_options options = {.struct_size = sizeof options,
                                 .backend = "stub",
                                 .device_selector = "*",
                                 .config = path,
                                 .cache_dir = settings.folder,
                                 .probe = "inline"};
  REQUIRE(anydev_init(&options) == ANYDEV_OK);
  device = anydev_default_device();
  struct stub_control **control = dlsym(dlopen(STUB_PLUGIN, RTLD_NOW), "stub_control");
  REQUIRE(device && control);
  *control = &stub;
}

static void set_up(void) {
  REQUIRE(mkdtemp(settings.folder));
  start_library();
  build();
  struct buffer entries = {0};
  struct buffer file = {0};
  REQUIRE(entries_open(&settings, false, &store) == 0);
  REQUIRE(entries_list(&store, &entries) == 0 && entries.size == sizeof entry);
  entry = *BUFFER_ITEMS(&entries, struct store_file);
  REQUIRE(store_read(&store, entry.name, entry.size, &file) == 0);
  memcpy(headers, file.data, sizeof headers);
  buffer_free(&file);
  buffer_free(&entries);
  atexit(remove_folder);
}

// ---- Checking

static struct buffer wrap(const char *header, size_t header_size, const void *data, size_t size,
                          bool adds_checksum) {
  struct buffer writer = {NULL, 0, 0, false};
  buffer_append(&writer, header, header_size);
  buffer_append(&writer, data, size);
  if (adds_checksum) wire_put_number(&writer, hash_bytes(writer.data, writer.size));
  return writer;
}

// Returns NULL if it is refused. `data` is copied so that ASan knows its true end.
static anydev_program *load(const void *data, size_t size) {
  void *exact = malloc(size);
  REQUIRE(exact);
  anydev_program *program;
  anydev_status status = anydev_program_create(device, ANYDEV_FORMAT_NATIVE,
                                               memcpy(exact, data, size), size, NULL, &program);
  free(exact);
  REQUIRE(status == ANYDEV_OK || (status == ANYDEV_ERROR_BUILD && !program));
  return program;
}

static void check_saved_program(const struct buffer *saved) {
  anydev_program *first = saved->size ? load(saved->data, saved->size) : NULL;
  if (!first) return;
  const void *data[2];
  size_t size[2];
  REQUIRE(anydev_program_get_binary(first, &data[0], &size[0]) == ANYDEV_OK);
  anydev_program *second = load(data[0], size[0]);
  REQUIRE(anydev_program_get_binary(second, &data[1], &size[1]) == ANYDEV_OK);
  REQUIRE(size[0] == size[1] && memcmp(data[0], data[1], size[0]) == 0);
  anydev_program_destroy(first);
  anydev_program_destroy(second);
}

static void check_entry(const struct buffer *file) {
  REQUIRE(store_write(&store, entry.name, file->data, file->size) == 0);
  build();
  int builds = stub.builds;
  build();
  REQUIRE(stub.builds == builds);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!device) set_up();
  if (size == 0) return 0;
  unsigned flags = data[0];
  struct buffer saved = wrap(headers + ENTRY_HEADER_SIZE, flags & OWN_SAVED_MAGIC ? 0 : MAGIC_SIZE,
                             data + 1, size - 1, !(flags & OWN_SAVED_CHECKSUM));
  struct buffer file = wrap(headers, flags & OWN_ENTRY_KEY ? MAGIC_SIZE : ENTRY_HEADER_SIZE,
                            saved.data, saved.size, !(flags & OWN_ENTRY_CHECKSUM));
  check_saved_program(&saved);
  check_entry(&file);
  free(saved.data);
  free(file.data);
  return 0;
}
