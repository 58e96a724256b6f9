// Each has `function` called by the destructor of a C++ object of that kind. The global is built
// before main, and the others by the first call.
#pragma once

int from_global_destructor(void (*function)(void));
int from_local_static_destructor(void (*function)(void));
int from_thread_local_destructor(void (*function)(void));
