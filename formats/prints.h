// How a kernel on a GPU leaves its calls of printf for the host. This file is both C and OpenCL C.
#pragma once

// The memory has this many 64-bit words, at first all 0. The first counts those that calls have
// taken. Each call leaves its own count of words, its format's address, and its values.
enum { PRINT_WORDS = 1 << 17 };
