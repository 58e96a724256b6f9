// PoCL runs the system's linker for each new shape of launch, on a thread of its own, and aborts if
// it cannot find it or wait for it. So while it may be compiling, the process has a PATH that leads
// to the linker, the default action for SIGCHLD, and no free standard descriptor.
#pragma once

#include <stdbool.h>

// Pairs may overlap. The last puts back what the application had.
void pocl_begin_compiling(void);
void pocl_end_compiling(void);

// The parts of that, for a launch that compiles later. All but borrowing the PATH may be done on
// the driver's threads.
void pocl_borrow_path_and_files(void);
void pocl_return_path_and_files(void);
bool pocl_must_borrow_sigchld(void);
void pocl_count_sigchld_borrowers(int change);

// Puts back the application's PATH if no launch needs it any more. Call it after waiting for work.
void pocl_restore_path(void);
