// How a recording is replayed: the runs of commands that the plugin has made graphs of, between
// which the core submits the rest. A plugin's graph is only ever a quicker way, so a plan does
// without any that the plugin fails to make.
#pragma once

#include "core/queue/recording.h"

struct part {
  size_t first, count; // of the commands
  anydev_plugin_graph *native;
};

struct plan {
  struct resource resource; // the graph has one reference, and so has each replay being submitted
  struct recording *recording;
  struct buffer parts; // in order
};

// Takes the recording, unless memory runs out and the result is NULL. The plan has no parts yet.
struct plan *plan_create(anydev_device *device, struct recording *recording);

// Has the plugin make the parts.
void plan_build(struct plan *plan);

// Takes the parts of an earlier plan instead, and patches them. The caller has the only reference
// to that, and will not replay it again. False if they do not fit.
bool plan_inherit(struct plan *plan, struct plan *earlier);

void plan_release(struct plan *plan);
