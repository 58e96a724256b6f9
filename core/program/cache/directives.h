// What source text and build options ask a compiler to read.
//
// It is no preprocessor. It takes no notice of conditions or strings, so it finds all that a
// compiler would and perhaps more. Where it cannot be sure of that, it fails and says why.
#pragma once

#include "anydev/anydev.h"
#include "base/text.h"

typedef anydev_status (*directive_visitor)(void *context, struct slice path);

// Visits the name in each #include. It overwrites `text`.
anydev_status directives_find_includes(char *text, directive_visitor visit, void *context);

// Visits each folder that the options add to the search.
anydev_status directives_find_folders(const char *options, directive_visitor visit, void *context);
