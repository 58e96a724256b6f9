// The OpenCL C front end. It preprocesses a program and rewrites it as C++, to be compiled after
// the prelude by the host's compiler or by NVRTC.
//
// It works on tokens, and leaves types and expressions to that compiler: each pass notes edits on
// the tokens, and the printer applies them. Every function gains a first parameter, `__item`, from
// which the work-item functions read their answers.
//
// All memory comes from one arena, and an error jumps straight out to clc_run, which frees it.
#pragma once

#include <setjmp.h>

#include "plugins/common/clc/embedded.h"
#include "plugins/common/host.h"

enum clc_target { CLC_FOR_CPU, CLC_FOR_CUDA };

// ---- Tokens

// What is known about an identifier, wherever it appears.
enum name_flag {
  NAME_VECTOR_TYPE = 1 << 0,
  NAME_VECTOR_VALUE = 1 << 1, // somewhere it is declared with a vector type
  NAME_POINTER_TYPE = 1 << 2,
  NAME_LOCAL_TYPE = 1 << 3, // a typedef that says `local`
  NAME_FUNCTION = 1 << 4,
  NAME_SEES_GROUPS = 1 << 5, // its results could depend on how work-items are grouped
  NAME_HAS_BARRIER = 1 << 6,
  NAME_TAKES_ITEM = 1 << 7,
  NAME_HOLDS_VECTOR = 1 << 8, // a struct with one in it, however deep
  NAME_TYPE = 1 << 9,         // it stands in a typedef at file scope
  NAME_PLAIN_TYPE = 1 << 10,  // a scalar, a vector or a pointer
  NAME_AT_FILE_SCOPE = 1 << 11,
};

struct name {
  struct name *next;
  struct macro *macro;
  const char *respelling;
  const char *unsupported; // the feature that it belongs to
  unsigned flags;
  char text[];
};

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_QUOTED, TOKEN_PUNCTUATOR };

struct token {
  struct name *name; // its spelling, whatever its kind
  const char *file;
  int line;
  uint8_t kind;
  bool follows_space, starts_line;
  bool is_painted; // it named a macro inside that macro's expansion, and is never expanded

  // After preprocessing.
  struct token *partner; // of a bracket
  const char *before, *instead, *after;
};

struct tokens {
  struct token *items;
  size_t count, capacity;
};

#define ATTRIBUTE_WORDS "__attribute__ __attribute"
#define ASSIGNMENTS "= += -= *= /= %= &= |= ^= <<= >>= ++ --"
#define SCALAR_TYPES "char uchar short ushort int uint long ulong float double" // that have vectors

bool token_is(const struct token *token, const char *text);
bool token_is_among(const struct token *token, const char *words); // as in "int long"

static inline bool token_has(const struct token *token, unsigned flags) {
  return token->name->flags & flags;
}

// After preprocessing: the token after this one, or after its brackets.
static inline struct token *token_skip(struct token *token) {
  return (token->partner > token ? token->partner : token) + 1;
}

// ---- A build

struct clc_function {
  struct clc_function *next;
  struct token *start, *name; // the parameters follow the name
  struct token *body;         // its opening brace, or NULL for a prototype
  bool is_kernel;
  size_t required_group[3];
  size_t param_count;   // of a kernel
  anydev_param *params; // without sizes
  bool is_split;
  const char *obstacle; // why a kernel with a barrier is not
};

struct clc_folder {
  struct clc_folder *next;
  const char *path;
};

struct clc {
  enum clc_target target;
  jmp_buf escape;
  anydev_status status;
  struct arena_block *arena;
  size_t arena_bytes;
  struct name **names;

  const char *definitions; // the -D options, as directives
  struct clc_folder *include_folders;
  bool single_precision_constants, relaxed_math, flushes_denormals;
  bool forbids_contraction, enables_mad;

  struct token *first; // the preprocessed program, with a TOKEN_END before and after it
  struct clc_function *functions;
  bool has_barrier;
  struct buffer split_text; // here, so that clc_run frees it after an error
};

// Translates the source, and calls `finish` with the result while it exists (run.c).
anydev_status clc_run(enum clc_target target, const char *source, const char *options,
                      void (*finish)(struct clc *clc, void *context), void *context);

// For the CPU: gives each kernel with a barrier, if it can, a second form `__split_NAME` that
// takes the same arguments and runs a whole work-group (split_write.c).
void clc_split_at_barriers(struct clc *clc);

// Appends the prelude, `runtime` and the program, which is in namespace clc::program (print.c).
void clc_print_program(const struct clc *clc, const char *runtime, struct buffer *output);

// Has the compiler blame what follows on this token's line.
void clc_print_place(const struct token *token, struct buffer *output);

// How the program's C++ spells a function's name.
const char *clc_function_name(const struct clc_function *function);

// ---- For the passes

// Fails with BUILD, as a compiler would. `token` may be NULL.
_Noreturn void clc_fail(struct clc *clc, const struct token *token, const char *format, ...)
    ANYDEV_PRINTF(3, 4);
_Noreturn void clc_fail_no_memory(struct clc *clc);

void *clc_alloc(struct clc *clc, size_t size); // zeroed
void clc_free_arena(struct clc *clc);
const char *clc_format(struct clc *clc, const char *format, ...) ANYDEV_PRINTF(2, 3);
struct name *clc_name(struct clc *clc, const char *text, size_t length);

// Steps through the names in a list such as "int long".
struct name *clc_next_name(struct clc *clc, const char **words);

void tokens_add(struct clc *clc, struct tokens *tokens, struct token token);

// Edits nest: what is added later goes further from the token.
void edit_before(struct clc *clc, struct token *token, const char *text);
void edit_after(struct clc *clc, struct token *token, const char *text);

// The passes, in order, each in the file of its name.
void clc_read_options(struct clc *clc, const char *text);
void clc_preprocess(struct clc *clc, const char *source);
void clc_outline(struct clc *clc);
void clc_rewrite_words(struct clc *clc);
void clc_rewrite_vectors(struct clc *clc);
void clc_rewrite_storage(struct clc *clc);

// Gives the brackets from `token` on their partners (outline.c).
void clc_pair_brackets(struct clc *clc, struct token *token);

// Where a declaration's first declarator starts, and what must stand before the declaration for one
// of its declarators to be in local or constant memory, or else "" (rewrite_storage.c).
struct token *clc_skip_specifiers(struct token *token);
const char *clc_storage_of(const struct clc *clc, struct token *start, struct token *declarator);

// Ends with a TOKEN_END, which `count` leaves out (lexer.c).
struct tokens clc_lex(struct clc *clc, const char *text, const char *file);

// An integer constant expression, in which any name counts as 0 if `allows_names` (expression.c).
int64_t clc_evaluate(struct clc *clc, const struct token *start, const struct token *end,
                     bool allows_names);
