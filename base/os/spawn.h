// Starting other programs. Functions that return int give 0 or an errno value.
#pragma once

#include "base/os/file.h"

#define OS_STANDARD_PATH "/usr/local/bin:/usr/bin:/bin"

// Finds an executable by its path, or by name in the absolute folders of PATH.
bool os_find_program(const char *name, char path[PATH_MAX]);

struct os_program {
  const char *const *arguments; // the first is its path; both lists end with NULL
  char *const *variables;
  int input;          // a file, or -1 for none
  const char *output; // the path of a file for all that it prints, or NULL
  int group;          // a process group to join, or 0 to lead one
  bool shares_output; // it prints where the application does, and `output` is ignored
};

// The program inherits no other file of the application's, nor its signal handling, and no shell is
// involved.
int os_spawn(const struct os_program *program, int *process);

// Returns the exit status, or the negated number of the signal that ended the process. If the
// application ignores SIGCHLD or reaps every child, this waits but learns nothing, and returns 0.
int os_wait_for_process(int process);

// The application's variables, or none if it is privileged: the program may get its privileges
// without the mark that makes libraries distrust variables.
char *const *os_inheritable_variables(void);

// For a library that starts programs itself, and must learn how they ended. From take to give_back
// SIGCHLD has its default action. The caller serialises these.
void os_take_sigchld(void);
void os_give_back_sigchld(void);
bool os_application_uses_sigchld(void);
