// Clean-up of the core's thread-local state when a thread exits.
#pragma once

#include <stdbool.h>

// In the order in which they are finished.
enum thread_part { THREAD_MEMORY, THREAD_ERRORS, THREAD_PART_COUNT };

// Has `finish` called when this thread exits. Cheap when repeated. A part that comes back to life
// in another library's destructor registers again, and is finished again.
bool thread_on_exit(enum thread_part part, void (*finish)(void));
