// What OpenCL C has no word for on AMD's cards.
#pragma once

#define AMDGCN(name) __asm("llvm.amdgcn." name)

// HSA's packet for a launch starts so. The grid's size is in threads.
struct dispatch {
  ushort header, setup, block[3], reserved;
  uint grid[3];
};

// compiler/amd lowers these.
__attribute__((const)) const struct dispatch *__anydev_dispatch(void);
const global char *__anydev_own_start(void); // of the code object
void __anydev_release_group(void), __anydev_acquire_group(void);
void __anydev_fence_wave(void), __anydev_fence_group(void);
void __anydev_fence_device(void), __anydev_fence_system(void);
