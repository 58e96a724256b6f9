// An isolated device's copies. The worker cannot reach plain memory or another device's, so those
// go through a segment of the queue's, piece by piece, before the slot returns.
#pragma once

#include "anydev/plugin.h"

anydev_status proxy_copy(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                         const anydev_plugin_span *to, const anydev_plugin_span *from);
anydev_status proxy_copy_2d(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                            const anydev_plugin_copy *copy);
anydev_status proxy_image_copy(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                               const anydev_plugin_image_copy *copy);
