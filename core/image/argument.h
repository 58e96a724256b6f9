// Images and samplers as the arguments of a launch.
#pragma once

#include "core/memory/region.h"
#include "core/memory/resource.h"

struct image_arg {
  anydev_device *device;
  const char *kernel; // its name
  size_t index;
  const anydev_param *param; // of the argument's kind, or NULL if it is not known

  // Set for an image: one or the other is what the launch must name.
  const struct region *pixels;
  struct resource *resource;
};

// Whether a parameter's type, such as "read_only image2d_t", is not hidden by a typedef.
bool image_type_is_built_in(const char *type_name);

// Checks an image or a sampler, and makes it what the device's plugin takes. Any value lasts as
// long as the image does.
anydev_status image_arg_resolve(struct image_arg *use, const anydev_arg *arg,
                                anydev_plugin_arg *resolved);
