// Splitting a kernel at its barriers, so that one call runs a whole work-group.
//
// The blocks, ifs and loops that hold a barrier run once for the group. The statements between them
// form regions, and each region is a loop over the work-items. Nothing is taken on trust: where a
// condition cannot be shown to be the same for all, each work-item tests it, and those that go
// another way sleep until the others come to the same place.
#pragma once

#include "plugins/common/clc/clc.h"

enum statement_kind {
  STATEMENT_SIMPLE, // an expression, a jump, or a declaration inside a region
  STATEMENT_DECLARATOR,
  STATEMENT_BARRIER,
  STATEMENT_BLOCK, // a `for` is one too, of its first clause and a loop
  STATEMENT_IF,
  STATEMENT_LOOP,
  STATEMENT_SWITCH,
};

struct statement {
  enum statement_kind kind;
  struct token *start, *end; // `end` is the token after it
  struct statement *parent;
  struct statement *next; // in its block
  struct statement *condition, *body, *otherwise, *step;
  struct variable *variable; // of a declarator
  bool tests_last;           // a `do` loop
  bool has_barrier;
  bool has_jump;   // a loop that a break or continue acts on
  bool is_uniform; // it does the same for every work-item, so the group runs it once

  struct statement *next_leaf;
};

enum variable_kind {
  VARIABLE_UNIFORM,    // one for the group, since all work-items would hold the same value
  VARIABLE_SHARED,     // in local or constant memory
  VARIABLE_RECOMPUTED, // a fixed function of the work-item's place
  VARIABLE_VARYING,    // one for each work-item
};

// A parameter, or a variable whose block holds a barrier.
struct variable {
  enum variable_kind kind;
  struct variable *outer; // the one declared before it that is still in scope
  struct statement *scope;
  struct token *specifiers, *specifiers_end;
  struct token *declarator, *name, *initialiser, *end; // the initialiser starts at its '='
  const char *storage;
  struct token *last_use;
  size_t cost; // in tokens, of recomputing it
  bool is_parameter, is_pointer, is_array, is_written;
  bool may_escape; // a pointer to it may exist

  size_t bound_in; // the last scope of the output that it was made visible in
};

struct token_note {
  struct variable *variable; // that it names, unless a declaration inside its region hides that
  struct statement *target;  // of a break or continue
};

struct split {
  struct clc *clc;
  struct clc_function kernel; // a copy, with tokens of its own
  const char *obstacle;
  int inlined_calls;
  jmp_buf escape;
  struct token_note *notes; // one for each token of the kernel
  struct statement *root;
  struct statement *leaves; // what has no barrier, directly inside what has one
  struct variable *parameters;
  struct token *tail; // where what follows the last barrier starts
  int depth;
  bool has_sleepers;
  size_t scope_count;
};

static inline struct token_note *split_note(const struct split *split, const struct token *token) {
  return &split->notes[token - split->kernel.name];
}

// Leaves the kernel whole, and notes why.
static inline _Noreturn void split_refuse(struct split *split, const struct token *token,
                                          const char *obstacle) {
  split->obstacle = clc_format(split->clc, "%s:%d: %s", token->file, token->line, obstacle);
  longjmp(split->escape, 1);
}

// The steps, in order, each in the file of its name.
void split_calls(struct split *split);
void split_statements(struct split *split);
void split_variables(struct split *split);
void split_uniformity(struct split *split);

// Once for a program, before split_variables.
void split_mark_names(struct clc *clc);

// Whether an expression has no effect, reads no memory, and is the same for the whole group.
bool split_is_uniform(const struct split *split, struct token *start, const struct token *end);
