// Running behaviours under libcheck. They share a process, since starting a real driver is slow.
#pragma once

#include <check.h>

#include "conformance/suite.h"

// The one that the first argument selects. Without it, the program ends.
anydev_device *runner_device(int argc, char **argv);

// Makes `test`, with `_i` set to `index`, a case that CK_RUN_CASE can name.
TCase *runner_add(Suite *suite, const char *name, const TTest *test, int index);

// Fails the current test if the behaviour fails, and prints the reason if it skips.
void runner_check(const struct behaviour *behaviour, anydev_device *device);

// Runs and frees the suite, and returns an exit status. Running no case is a failure.
int runner_run(Suite *suite);
