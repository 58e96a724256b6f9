// What compiler/vulkan turns into instructions of SPIR-V, by their names.
#pragma once

#include "formats/vulkan_block.h"

#define PURE __attribute__((const))

PURE const global struct vulkan_block *__anydev_block(void);

#define DECLARE_SETTING(name) PURE uint __anydev_##name(void);
VULKAN_SETTINGS(DECLARE_SETTING)

PURE uint __anydev_thread(void); // within its block
PURE uint __anydev_block_x(void);
PURE uint __anydev_block_y(void);
PURE uint __anydev_block_z(void);
PURE uint __anydev_blocks_x(void);
PURE uint __anydev_blocks_y(void);
PURE uint __anydev_blocks_z(void);

// The driver's own, which are less exact than OpenCL C wants.
PURE float __anydev_rough_fma_float(float a, float b, float c);
PURE double __anydev_rough_fma_double(double a, double b, double c);
PURE float __anydev_rough_divide(float x, float y);

PURE int __anydev_dot_ss(uint a, uint b);
PURE int __anydev_dot_su(uint a, uint b);
PURE uint __anydev_dot_uu(uint a, uint b);

// Each orders all memory, but for the first.
void __anydev_meet_locally(void), __anydev_meet_group(void), __anydev_meet_sub_group(void);
void __anydev_fence_group(void), __anydev_fence_device(void);
