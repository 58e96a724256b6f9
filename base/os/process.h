// This process: who it is, and its exit and forks.
#pragma once

#include <stdbool.h>

enum { OS_MAX_THREAD_NAME = 16, OS_MAX_HOST_NAME = 65 };

unsigned os_process_id(void);
unsigned os_thread_id(void);
bool os_is_main_thread(void);
const char *os_program_name(void);
void os_get_thread_name(char name[OS_MAX_THREAD_NAME]);
void os_get_host_name(char name[OS_MAX_HOST_NAME]);

// Whether another process started with a variable at this value. False if that cannot be read.
bool os_process_started_with(unsigned process, const char *name, const char *value);

// Has `function` called as the destructor of a C++ thread_local object would be: when this thread
// ends or, ahead of all exit handlers, when it calls exit.
void os_before_thread_ends(void (*function)(void *));

void os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));
