// A private temporary folder for running a program in, such as a compiler. Neither the folder nor
// the program outlives this process, however that ends.
//
// Functions that return int give 0 or an errno value, which is ECANCELED once the process is
// exiting.
#pragma once

#include "base/list.h"
#include "base/os/file.h"

struct temp_folder {
  char path[PATH_MAX - 64];

  // Under the lock of temp_folder.c.
  struct list link;
  int cleaner;       // leads the process group of the programs that run here; 0 if there is none
  int cleaner_input; // the cleaner waits for this file to close
};

// Libraries can be loaded from the folder. ENOENT if the system has no place for such a one.
int temp_folder_create(struct temp_folder *folder);

// Also stops the programs that still run there.
void temp_folder_remove(struct temp_folder *folder);

// Runs `arguments`, which end with NULL, and sets `ending` as os_wait_for_process does. What the
// program prints goes to the file `log`.
int temp_folder_run(struct temp_folder *folder, const char *const *arguments, const char *log,
                    int *ending);
