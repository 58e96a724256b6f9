#include "core/program/cache/key.h"

#include "base/os/surroundings.h"
#include "core/common/error.h"
#include "core/device/device.h"
#include "core/program/cache/includes.h"
#include "core/program/targets.h"

// It leaves out what tells two cards of one model apart, and what varies with the process's share
// of the machine.
static void describe_device(const anydev_device_info *info, struct buffer *inputs) {
  const char *strings[] = {info->name, info->vendor, info->driver, info->driver_version,
                           info->memory_model};
  for (size_t i = 0; i < COUNT_OF(strings); i++) {
    wire_put_string(inputs, strings[i]);
  }
  uint64_t numbers[] = {info->type,          info->has_fp64 != 0,  info->has_fp16 != 0,
                        info->arg_alignment, info->max_group_size, info->local_memory_bytes};
  buffer_append(inputs, numbers, sizeof numbers);
}

static anydev_status receive_identity(void *inputs, const void *data, size_t size) {
  wire_put_bytes(inputs, data, size);
  return ANYDEV_OK;
}

static anydev_status describe_plugin(anydev_device *device, anydev_format format,
                                     struct buffer *inputs) {
  const struct plugin *plugin = device->plugin;
  wire_put_string(inputs, section_find(plugin->section, "path")->path);
  wire_put_number(inputs, plugin->file.size);
  wire_put_number(inputs, plugin->file.modified_ns);
  if (targets_take(device, format)) {
    targets_describe(device, inputs);
    return ANYDEV_OK;
  }
  if (device->table->build_identity) {
    return device_result(
        device, device->table->build_identity(device->native, format, receive_identity, inputs));
  }
  // The plugin does not say what its builds depend on, so any of its keys or variables might count.
  for (const char *const *pattern = device->table->variables; pattern && *pattern; pattern++) {
    wire_put_number(inputs, state_of_variables(*pattern));
  }
  for (size_t i = 0; i < plugin->section->count; i++) {
    wire_put_string(inputs, plugin->section->settings[i].key);
    wire_put_string(inputs, plugin->section->settings[i].value);
  }
  return ANYDEV_OK;
}

static anydev_status describe_build(anydev_device *device, const anydev_plugin_source *source,
                                    struct buffer *inputs, struct buffer *file_states) {
  struct digest text = digest_of(source->data, source->size);
  buffer_append(inputs, &text, sizeof text);
  wire_put_number(inputs, source->format);
  wire_put_string(inputs, source->options);
  wire_put_string(inputs, ANYDEV_VERSION_STRING);
  describe_device(&device->info, inputs);
  TRY(describe_plugin(device, source->format, inputs));
  if (source->format != ANYDEV_FORMAT_SPIRV) TRY(includes_describe(source, inputs, file_states));
  return inputs->failed || file_states->failed ? fail_no_memory() : ANYDEV_OK;
}

anydev_status cache_key_compute(anydev_device *device, const anydev_plugin_source *source,
                                struct cache_key *key) {
  struct buffer inputs = {0};
  struct buffer file_states = {0};
  anydev_status status = describe_build(device, source, &inputs, &file_states);
  key->inputs = digest_of(inputs.data, inputs.size);
  key->file_states = digest_of(file_states.data, file_states.size);
  buffer_free(&inputs);
  buffer_free(&file_states);
  return status;
}
