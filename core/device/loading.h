// Start-up and the opening of a device load libraries, which neither a fork nor exit should cut in
// half. Any number of threads may be loading at once.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Call begin with no lock held.
void loading_begin(void);
void loading_end(void);

bool loading_is_on_this_thread(void);

// Keeps threads from beginning until loading_resume, and waits up to `timeout_ns` for those that
// have begun. It does not wait if the caller is one of them, as when a driver forks.
void loading_pause(uint64_t timeout_ns);
void loading_resume(void);

// In the child of a fork, before loading_resume.
void loading_forget_other_threads(void);
