// The functions that a program declares. OpenCL C has no function pointers and no nested
// functions, so these can be found without parsing any statement or expression.
#ifndef ANYDEV_CLC_OUTLINE_H
#define ANYDEV_CLC_OUTLINE_H

#include "common/clc/token.h"

struct clc_function {
  const struct token *start;      // of the declaration
  const struct token *name;       // the parameters follow it, in parentheses
  const struct token *body;       // its opening brace, or NULL for a prototype
  const struct token *group_size; // the parenthesis after reqd_work_group_size, or NULL
  bool is_kernel;
};

struct clc_outline {
  struct buffer storage;
  const struct clc_function *functions;
  size_t count;
};

// Fills in a zeroed outline. Free its storage even if this fails.
anydev_status outline_build(const struct token *first, struct clc_outline *outline);

bool outline_has_function(const struct clc_outline *outline, const struct token *name);

// One parameter's tokens, up to but not including `end`.
struct clc_parameter {
  const struct token *start, *end;
};

// Steps through a function's parameters, starting from a zeroed one.
bool outline_next_parameter(const struct clc_function *function, struct clc_parameter *parameter);

bool parameter_is_local(const struct clc_parameter *parameter);

// Appends the type as a user would name it, such as "float*".
void parameter_print_type(const struct clc_parameter *parameter, struct buffer *output);

#endif
