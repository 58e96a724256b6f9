// What the tests of discovery share.
#pragma once

#include "support/harness.h"

// The first lines of a section for the plugin in unruly.c.
#define UNRULY(name) "[plugin " name "]\npath = " UNRULY_PLUGIN "\n"

// Into the scratch folder. Returns the new path.
const char *copy_file(const char *from, const char *name);

bool is_mapped(const char *part_of_path);
