// A daemon may have closed its standard input, output or error. A file that was opened then would
// take that number, and receive whatever the application, a driver or a kernel prints.
#ifndef ANYDEV_BASE_OS_STANDARD_FILES_H
#define ANYDEV_BASE_OS_STANDARD_FILES_H

// Between these two, each closed one has a placeholder, which can be neither read nor written.
// Pairs may nest and overlap, and may end on another thread.
void standard_files_reserve(void);
void standard_files_release(void);

#endif
