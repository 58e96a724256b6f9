// Programs that come from anydev's compiler, now or through a bundle, for a plugin that names the
// targets which its device runs.
#pragma once

#include "core/config/compiler_settings.h"
#include "core/device/device.h"
#include "formats/bundle.h"

// Start-up calls this before it lists a device. The settings last as long as the process.
void targets_configure(const struct compiler_settings *chosen);

// Adds the formats that the core serves to those that a probe found.
uint32_t targets_complete_formats(uint32_t probed);

// Those of an open device: best first, and ending with NULL. Empty for a plugin that names none.
const char *const *targets_of(anydev_device *device);
bool targets_include(anydev_device *device, const char *target);

// Whether it is the core that compiles such a source for the device, and not the plugin.
static inline bool targets_take(const anydev_device *device, anydev_format format) {
  return format == ANYDEV_FORMAT_OPENCL_C && device->table->targets;
}

// For a source that they take. The first fails, before any work is done, if it cannot be built. The
// second writes what else decides the result.
anydev_status targets_check(anydev_device *device, size_t source_size);
void targets_describe(anydev_device *device, struct buffer *identity);

// Builds any source past the cache: with the compiler if they take it, and else as program_build.
anydev_status targets_build(anydev_device *device, const anydev_plugin_source *source,
                            anydev_program **program);

// Loads the best code in the bundle. Leaves `program` alone if there is none for the device.
anydev_status targets_load(anydev_device *device, const struct bundle *bundle,
                           anydev_program **program);
