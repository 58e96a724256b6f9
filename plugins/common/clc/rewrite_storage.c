// Declarations inside functions: variables in local or constant memory, and pointers.
//
// A work-group runs on one thread of the CPU from start to end, so its local variables are that
// thread's. `used` stops the compiler from concluding that nothing else can touch them.
#include "plugins/common/clc/clc.h"

static bool names_space(const struct token *token) {
  return (token_has(token, NAME_LOCAL_TYPE) && !token_has(token, NAME_POINTER_TYPE)) ||
         token_is_among(token, "constant __constant");
}

static const char *storage_for(const struct clc *clc, const struct token *space) {
  if (!space) return "";
  if (!token_has(space, NAME_LOCAL_TYPE)) return "static";
  return clc->target == CLC_FOR_CUDA ? "__shared__" : "static thread_local __attribute__((used))";
}

// The first declarator starts at a '*', or at the last word before anything else.
struct token *clc_skip_specifiers(struct token *token) {
  struct token *last_word = token;
  while (token->kind == TOKEN_WORD || (token_is(token, "{") && token[-1].kind == TOKEN_WORD)) {
    bool is_attribute = token_is_among(token, ATTRIBUTE_WORDS) && token_is(token + 1, "(");
    if (!is_attribute && token->kind == TOKEN_WORD) last_word = token;
    token = token_skip(token + is_attribute);
  }
  return token_is(token, "*") || (token_is(token, "(") && token_is(token + 1, "*")) ? token
                                                                                    : last_word;
}

// The word that names the space of the variable itself: in `local int *p`, only the int is local.
static const struct token *read_declarator(struct token **token, const struct token *space) {
  for (bool is_initialiser = false; (*token)->kind != TOKEN_END && !token_is_among(*token, ", ; }");
       *token = token_skip(*token)) {
    is_initialiser |= token_is(*token, "=");
    if (is_initialiser) continue;
    if (token_is(*token, "*") || (token_is(*token, "(") && token_is(*token + 1, "*"))) space = NULL;
    if (names_space(*token)) space = *token;
  }
  return space;
}

static const struct token *read_common_space(struct token *token) {
  const struct token *space = NULL;
  for (const struct token *end = clc_skip_specifiers(token); token < end;
       token = token_skip(token)) {
    if (names_space(token)) space = token;
  }
  return space;
}

const char *clc_storage_of(const struct clc *clc, struct token *start, struct token *declarator) {
  return storage_for(clc, read_declarator(&declarator, read_common_space(start)));
}

// C only warns about `float4 *lanes = floats`, and kernels rely on that.
static void cast_pointer_initialiser(struct clc *clc, struct token *token, struct token *end) {
  if (!token_is(token, "*")) return;
  while (token_is(token, "*") || token->kind == TOKEN_WORD) {
    token++;
  }
  if (!token_is(token, "=") || token_is(token + 1, "{")) return;
  const char *name = token[-1].instead ? token[-1].instead : token[-1].name->text;
  token->instead = clc_format(clc, "= (decltype(%s))(", name);
  edit_after(clc, end - 1, ")");
}

static const char *spell_specifiers(struct clc *clc, const struct token *start,
                                    const struct token *end) {
  const char *text = "";
  for (const struct token *token = start; token < end; token++) {
    text = clc_format(clc, "%s %s", text, token->instead ? token->instead : token->name->text);
  }
  return text;
}

// In `local int *p, a[4];` the two differ, so the declaration is cut in two.
static void rewrite_declaration(struct clc *clc, struct token *start) {
  struct token *declarators = clc_skip_specifiers(start);
  if (declarators == start ||
      token_is_among(start, "typedef return if else for while do switch case goto"))
    return;
  const struct token *common_space = read_common_space(start);
  const char *current = NULL;
  for (struct token *token = declarators; !current || token_is(token++, ",");) {
    struct token *comma = token - 1;
    const char *storage = storage_for(clc, read_declarator(&token, common_space));
    cast_pointer_initialiser(clc, comma + 1, token);
    for (struct token *word = start; *storage && word < declarators; word++) {
      if (token_is(word, "static")) word->instead = "";
    }
    if (!current && *storage) edit_before(clc, start, storage);
    if (current && *current != *storage) {
      comma->instead =
          clc_format(clc, "; %s%s", storage, spell_specifiers(clc, start, declarators));
    }
    current = storage;
  }
}

void clc_rewrite_storage(struct clc *clc) {
  for (const struct clc_function *function = clc->functions; function; function = function->next) {
    for (struct token *token = function->body; token && token < function->body->partner; token++) {
      if (token_is(token, "(")) token = token->partner;
      if (token_is_among(token, "{ } ;")) rewrite_declaration(clc, token + 1);
    }
  }
}
