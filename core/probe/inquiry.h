// Asking a plugin for its drivers or devices in this process, which is the helper's worker unless
// probing is inline. One inquiry runs at a time.
#pragma once

#include "core/plugin/plugin.h"
#include "core/probe/answer.h"

// Receives each record as it happens, so that a crash loses none. False if it has no room.
typedef bool (*record_sink)(void *context, const struct record *record);

// Sends all but the outcome to `sink`. The outcome's message is this thread's last error.
// Dependencies cost time, and are noted only for an answer that is `for_cache`.
struct outcome inquiry_run(struct plugin *plugin, const char *driver, bool for_cache,
                           record_sink sink, void *context);

// For a process that loads libraries ahead of its inquiry, so that it notices one that then
// changes.
void inquiry_note_first_load(void);

// Like plugin_init, with the services that belong to an inquiry.
void inquiry_init_plugin(struct plugin *plugin, const struct section *section);
