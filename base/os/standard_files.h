// A daemon may have closed its standard input, output or error. A file that was opened then would
// take that number, and receive whatever the application, a driver or a kernel prints.
#pragma once

// Between these two, each closed one has a placeholder, which can be neither read nor written.
// Pairs may nest and overlap, and may end on another thread.
void standard_files_reserve(void);
void standard_files_release(void);
