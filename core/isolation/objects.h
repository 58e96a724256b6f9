// An isolated device's programs and images, each of which stands for one in a worker.
#pragma once

#include "core/isolation/proxy.h"

struct anydev_plugin_kernel {
  const struct link *link; // its program's
  remote remote;
  struct label label;
  bool has_params; // and so the core has checked each launch
  anydev_plugin_kernel *next;
};

struct anydev_plugin_image {
  struct link *link;
  remote remote;
};

anydev_status proxy_program_create(anydev_plugin_device *proxy, const anydev_plugin_source *source,
                                   anydev_plugin_report_kernel report, void *context,
                                   anydev_plugin_program **program);
void proxy_program_destroy(anydev_plugin_program *program);
anydev_status proxy_program_binary(anydev_plugin_program *program,
                                   anydev_plugin_report_binary report, void *context);
anydev_status proxy_build_identity(anydev_plugin_device *proxy, anydev_format format,
                                   anydev_plugin_report_binary report, void *context);

anydev_status proxy_image_support(anydev_plugin_device *proxy, const anydev_image_desc *desc,
                                  anydev_image_support *support);
anydev_status proxy_image_create(anydev_plugin_device *proxy, const anydev_image_info *info,
                                 anydev_plugin_image **image);
void proxy_image_destroy(anydev_plugin_image *image);
