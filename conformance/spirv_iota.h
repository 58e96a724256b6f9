// A SPIR-V 1.0 module, spelt out word by word, for:
//   kernel void iota(global uint *out, uint first) {
//     out[get_global_id(0)] = first + get_global_id(0);
//   }
#pragma once

#include <stdint.h>

#define OP(opcode, ...) \
  (uint32_t)(sizeof((uint32_t[]){0, __VA_ARGS__}) / 4) << 16 | (opcode), __VA_ARGS__
#define BARE_OP(opcode) (1 << 16 | (opcode))

// clang-format off
static const uint32_t spirv_iota[] = {
    0x07230203, 0x00010000, 0, 20, 0,
    OP(17, 4), OP(17, 6), OP(17, 11), // capabilities Addresses, Kernel and Int64
    OP(14, 2, 2),                     // memory model Physical64 OpenCL
    OP(15, 6, 10, 0x61746f69, 0, 9),  // entry point: kernel %10 "iota", which uses %9
    OP(3, 3, 102000),                 // source OpenCL C 1.2
    OP(71, 9, 11, 28),                // %9 is the built-in GlobalInvocationId
    OP(71, 9, 22),                    //   and constant
    OP(21, 1, 32, 0),                 // %1 = uint
    OP(21, 2, 64, 0),                 // %2 = ulong
    OP(23, 3, 2, 3),                  // %3 = ulong3
    OP(32, 4, 1, 3),                  // %4 = input pointer to %3
    OP(32, 5, 5, 1),                  // %5 = global pointer to %1
    OP(19, 6),                        // %6 = void
    OP(33, 7, 6, 5, 1),               // %7 = void (%5, %1)
    OP(59, 4, 9, 1),                  // %9 = input variable
    OP(54, 6, 10, 0, 7),              // function %10
    OP(55, 5, 11), OP(55, 1, 12),     //   with parameters %11 and %12
    OP(248, 13),                      //   label
    OP(61, 3, 14, 9),                 //   %14 = *%9
    OP(81, 2, 15, 14, 0),             //   %15 = %14.x
    OP(113, 1, 16, 15),               //   %16 = (uint)%15
    OP(128, 1, 17, 12, 16),           //   %17 = %12 + %16
    OP(70, 5, 18, 11, 15),            //   %18 = %11 + %15
    OP(62, 18, 17, 2, 4),             //   *%18 = %17, aligned to 4
    BARE_OP(253), BARE_OP(56),        //   return, end
};
// clang-format on
