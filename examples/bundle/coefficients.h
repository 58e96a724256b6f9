// Both the kernel and the program include this. A change to it rebuilds both.
#pragma once

enum { SQUARE_TERM = 3, LINEAR_TERM = 2 };
