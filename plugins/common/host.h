// The core's services, as the shipped plugins use them. Each plugin has its own copy of this.
#pragma once

#include "anydev/plugin.h"
#include "base/buffer.h"
#include "base/numbers.h"

// Set by anydev_plugin_entry. Not for config keys, which come from the host that
// enumerate and open are given.
extern const anydev_plugin_host *core;

// The type of a slot, for declaring the function that fills it. Its contract is in plugin.h.
#define PLUGIN_SLOT(name) __typeof__(*((anydev_plugin *)NULL)->name)

enum { MAX_LOG_BYTES = 64 << 10 }; // of a compiler's, in a message

#define fail(status, ...) (core->fail((status), __VA_ARGS__), (anydev_status)(status))
#define fail_no_memory() fail(ANYDEV_ERROR_OUT_OF_MEMORY, "out of host memory")

static inline anydev_status buffer_status(const struct buffer *buffer) {
  return buffer->failed ? fail_no_memory() : ANYDEV_OK;
}

// A line in the table of what a driver's results mean.
struct driver_error {
  const char *name;
  int code;
  anydev_status status;
};

// The table ends with a line that has no name, which stands for every other code.
const struct driver_error *driver_error_find(const struct driver_error *errors, int code);

// Fails with UNSUPPORTED, naming the formats that the device does take.
anydev_status fail_format(anydev_format format, uint32_t formats);

// A program or library to use: a bare name to search for, or a path from the config file's folder.
const char *config_file_name(const anydev_plugin_host *host, const char *key, const char *fallback);

// Leaves `value` alone if the key is unset.
anydev_status config_read_bool(const anydev_plugin_host *host, const char *key, bool *value);

// For the table: `usual`, or every variable when Intel's GPU driver is set to read its debug keys,
// whose names have nothing in common.
const char *const *variables_with_intel_keys(const char *const *usual);

// For a backend whose drivers may be any vendor's.
void watch_device_nodes(void);

// For `open`: whether a device that was found by its key is the one that was listed.
bool is_listed_device(const anydev_device_info *found, const anydev_device_info *listed);
#define fail_device_gone()                                                                      \
  fail(ANYDEV_ERROR_NO_DEVICE,                                                                  \
       "the device is not the one that was listed: the driver, the hardware or a variable has " \
       "changed since; run the program again")

// What the slots `launch` and `copy` are given, in the forms that also have offsets and rows.
static inline anydev_plugin_launch launch_from_zero(anydev_plugin_kernel *kernel,
                                                    const anydev_range *range,
                                                    const anydev_plugin_arg *args,
                                                    size_t arg_count) {
  return (anydev_plugin_launch){kernel, *range, {0, 0, 0}, args, arg_count};
}

static inline anydev_plugin_copy copy_of_one_row(const anydev_plugin_span *to,
                                                 const anydev_plugin_span *from) {
  return (anydev_plugin_copy){*to, *from, to->size, to->size, to->size, 1};
}

static inline bool has_offset(const size_t offset[3]) {
  return offset[0] | offset[1] | offset[2];
}

// For graph_create: how many of the commands come before the first of a later version's kind.
size_t count_known_commands(const anydev_plugin_command *const *commands, size_t count);

// Slots for a backend whose memory is known by its address alone.
PLUGIN_SLOT(native_memory) native_memory_by_address;
PLUGIN_SLOT(import_release) import_release_nothing;

// For import_memory, once the driver has told what allocation holds the memory's address.
anydev_status check_import(const anydev_plugin_memory *memory, bool is_device_memory,
                           const void *base, size_t size);
