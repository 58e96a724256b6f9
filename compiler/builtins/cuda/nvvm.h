// The instructions of PTX that OpenCL C has no word for, under LLVM's names for them.
#pragma once

#define NVVM(name) __asm("llvm.nvvm." name)

#define WARP_SIZE 32u
#define WHOLE_WARP UINT_MAX // lanes that have ended, or never began, are not waited for

uint nvvm_shuffle(uint lanes, uint value, uint lane, uint last_lane) NVVM("shfl.sync.idx.i32");
