// Following a program's includes, to list them and to put their text in their place.
#pragma once

#include <string>

#include "compiler/job.h"

namespace clang {
class Preprocessor;
}

// Macros and conditions stay as they are in `whole_source`, since each driver has its own answers.
void follow_includes(clang::Preprocessor &preprocessor, const compile_job &job,
                     std::string &whole_source);
