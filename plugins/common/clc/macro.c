#include "plugins/common/clc/macro.h"

#include <string.h>

enum { MAX_DEPTH = 200 };

struct macro {
  bool is_function, is_variadic;
  bool is_expanding;
  struct tokens params, body;
};

struct frame {
  struct frame *below;
  struct tokens tokens;
  size_t position;
  struct macro *macro; // whose replacement this is, or NULL
};

struct argument {
  struct tokens written, expanded;
};

// ---- Definitions

// Returns the position after the closing parenthesis.
static size_t read_params(struct clc *clc, struct tokens line, struct macro *macro) {
  size_t at = 2;
  for (; at < line.count && !token_is(&line.items[at], ")"); at++) {
    struct token param = line.items[at];
    if (token_is(&param, ",")) continue;
    if (macro->is_variadic || (param.kind != TOKEN_WORD && !token_is(&param, "..."))) break;
    macro->is_variadic = token_is(&param, "...");
    if (macro->is_variadic && line.items[at - 1].kind == TOKEN_WORD) continue; // as in `args...`
    if (macro->is_variadic) param.name = clc_name(clc, "__VA_ARGS__", 11);
    tokens_add(clc, &macro->params, param);
  }
  if (at < line.count && token_is(&line.items[at], ")")) return at + 1;
  clc_fail(clc, line.items, "the parameters of the macro '%s' are malformed",
           line.items->name->text);
}

void macro_define(struct clc *clc, const struct token *directive, struct tokens line) {
  if (line.count == 0 || line.items->kind != TOKEN_WORD)
    clc_fail(clc, directive, "#define needs a name");
  struct macro *macro = clc_alloc(clc, sizeof *macro);
  macro->is_function =
      line.count > 1 && token_is(&line.items[1], "(") && !line.items[1].follows_space;
  size_t start = macro->is_function ? read_params(clc, line, macro) : 1;
  macro->body = (struct tokens){line.items + start, line.count - start, 0};
  if (start < line.count &&
      (token_is(&line.items[start], "##") || token_is(&line.items[line.count - 1], "##"))) {
    clc_fail(clc, directive, "'##' needs something on both sides");
  }
  line.items->name->macro = macro;
}

// ---- Reading

static void push(struct stream *stream, struct tokens tokens, struct macro *macro) {
  struct frame *frame = clc_alloc(stream->clc, sizeof *frame);
  *frame = (struct frame){stream->top, tokens, 0, macro};
  stream->top = frame;
  if (macro) macro->is_expanding = true;
}

static struct token next_unexpanded(struct stream *stream) {
  for (; stream->top && stream->top->position == stream->top->tokens.count;
       stream->top = stream->top->below) {
    if (stream->top->macro) stream->top->macro->is_expanding = false;
  }
  struct token token = {.name = clc_name(stream->clc, "", 0), .file = ""};
  if (stream->top) {
    token = stream->top->tokens.items[stream->top->position++];
  } else if (stream->read_source) {
    token = stream->read_source(stream->context);
  }
  token.is_painted |= token.name->macro && token.name->macro->is_expanding;
  return token;
}

static bool take_opening(struct stream *stream) {
  struct token next = next_unexpanded(stream);
  if (token_is(&next, "(")) return true;
  struct tokens unread = {NULL, 0, 0};
  tokens_add(stream->clc, &unread, next);
  push(stream, unread, NULL);
  return false;
}

static struct argument *read_arguments(struct stream *stream, const struct token *use,
                                       const struct macro *macro) {
  size_t wanted = macro->params.count;
  struct argument *arguments = clc_alloc(stream->clc, (wanted + 1) * sizeof *arguments);
  size_t last = 0;
  for (int depth = 0;;) {
    struct token token = next_unexpanded(stream);
    if (token.kind == TOKEN_END) clc_fail(stream->clc, use, "'%s' lacks its ')'", use->name->text);
    depth += token_is(&token, "(") - token_is(&token, ")");
    if (depth < 0) break;
    if (depth == 0 && token_is(&token, ",") && !(macro->is_variadic && last + 1 == wanted)) {
      last++;
    } else if (last <= wanted) {
      tokens_add(stream->clc, &arguments[last].written, token);
    }
  }
  size_t given = wanted == 0 && last == 0 && arguments->written.count == 0 ? 0 : last + 1;
  if (given == wanted || (macro->is_variadic && given + 1 == wanted)) return arguments;
  clc_fail(stream->clc, use, "the macro '%s' takes %zu arguments, not %zu", use->name->text, wanted,
           given);
}

// ---- Substituting

static struct token respell(struct clc *clc, struct token token, enum token_kind kind,
                            const char *text) {
  token.name = clc_name(clc, text, strlen(text));
  token.kind = (uint8_t)kind;
  token.is_painted = false;
  return token;
}

static struct token stringify(struct clc *clc, struct token place, struct tokens tokens) {
  size_t size = 3;
  for (size_t i = 0; i < tokens.count; i++) {
    size += 2 * strlen(tokens.items[i].name->text) + 1;
  }
  char *text = clc_alloc(clc, size);
  char *out = text;
  *out++ = '"';
  for (size_t i = 0; i < tokens.count; i++) {
    if (i && tokens.items[i].follows_space) *out++ = ' ';
    for (const char *at = tokens.items[i].name->text; *at; *out++ = *at++) {
      if (*at == '"' || *at == '\\') *out++ = '\\';
    }
  }
  *out = '"';
  return respell(clc, place, TOKEN_QUOTED, text);
}

static void paste(struct clc *clc, const struct token *use, struct token *left,
                  const struct token *right) {
  const char *text = clc_format(clc, "%s%s", left->name->text, right->name->text);
  struct tokens pasted =
      text[0] == '/' && text[1] == '*' ? (struct tokens){0} : clc_lex(clc, text, use->file);
  if (pasted.count != 1) clc_fail(clc, use, "'##' makes '%s', which is not one token", text);
  *left = respell(clc, *left, pasted.items->kind, text);
}

static struct argument *argument_for(const struct macro *macro, struct argument *arguments,
                                     const struct token *token) {
  for (size_t i = 0; i < macro->params.count; i++) {
    if (macro->params.items[i].name == token->name) return &arguments[i];
  }
  return NULL;
}

// NOLINTBEGIN(misc-no-recursion): arguments are expanded before they are put in, to MAX_DEPTH

// What the body's token at `*position` stands for. Steps over a '#' and its operand.
static struct tokens read_piece(struct stream *stream, const struct macro *macro,
                                struct argument *arguments, size_t *position) {
  struct token *token = &macro->body.items[*position];
  bool has_next = *position + 1 < macro->body.count;
  struct argument *quoted =
      has_next && token_is(token, "#") ? argument_for(macro, arguments, token + 1) : NULL;
  if (quoted) {
    struct tokens string = {NULL, 0, 0};
    tokens_add(stream->clc, &string, stringify(stream->clc, *token, quoted->written));
    ++*position;
    return string;
  }
  struct argument *argument = argument_for(macro, arguments, token);
  if (!argument) return (struct tokens){token, 1, 0};
  if ((*position && token_is(token - 1, "##")) || (has_next && token_is(token + 1, "##"))) {
    return argument->written;
  }
  if (!argument->expanded.items) argument->expanded = macro_expand(*stream, argument->written);
  return argument->expanded;
}

static struct tokens substitute(struct stream *stream, const struct token *use,
                                const struct macro *macro, struct argument *arguments) {
  struct tokens result = {NULL, 0, 0};
  bool has_left_side = false; // for a '##', which an empty argument is not
  for (size_t i = 0; i < macro->body.count; i++) {
    bool is_pasted = token_is(&macro->body.items[i], "##");
    i += is_pasted;
    const struct token *token = &macro->body.items[i];
    struct tokens piece = read_piece(stream, macro, arguments, &i);
    // `, ## __VA_ARGS__` drops the comma if there are no such arguments.
    if (is_pasted && has_left_side && macro->is_variadic && token_is(token - 2, ",")) {
      result.count -= piece.count == 0;
      is_pasted = false;
    }
    for (size_t j = 0; j < piece.count; j++) {
      struct token next = piece.items[j];
      if (j == 0) next.follows_space = result.count ? token->follows_space : use->follows_space;
      next.file = use->file;
      next.line = use->line;
      if (j == 0 && is_pasted && has_left_side) {
        paste(stream->clc, use, &result.items[result.count - 1], &next);
      } else {
        tokens_add(stream->clc, &result, next);
      }
    }
    has_left_side = piece.count || (is_pasted && has_left_side);
  }
  return result;
}

static struct token read_defined(struct stream *stream, struct token word) {
  bool has_parentheses = take_opening(stream);
  struct token name = next_unexpanded(stream);
  struct token closing = has_parentheses ? next_unexpanded(stream) : name;
  if (name.kind != TOKEN_WORD || (has_parentheses && !token_is(&closing, ")"))) {
    clc_fail(stream->clc, &word, "'defined' needs a name");
  }
  return respell(stream->clc, word, TOKEN_NUMBER, name.name->macro ? "1" : "0");
}

struct token macro_next(struct stream *stream) {
  struct clc *clc = stream->clc;
  for (;;) {
    struct token token = next_unexpanded(stream);
    if (token.kind != TOKEN_WORD || token.is_painted) return token;
    if (stream->is_condition && token_is(&token, "defined")) return read_defined(stream, token);
    if (token_is(&token, "__LINE__"))
      return respell(clc, token, TOKEN_NUMBER, clc_format(clc, "%d", token.line));
    if (token_is(&token, "__FILE__")) {
      struct token file = respell(clc, token, TOKEN_WORD, token.file);
      return stringify(clc, token, (struct tokens){&file, 1, 0});
    }
    struct macro *macro = token.name->macro;
    if (!macro || (macro->is_function && !take_opening(stream))) return token;
    struct argument *arguments = macro->is_function ? read_arguments(stream, &token, macro) : NULL;
    push(stream, substitute(stream, &token, macro, arguments), macro);
  }
}

struct tokens macro_expand(struct stream stream, struct tokens tokens) {
  if (++stream.depth > MAX_DEPTH)
    clc_fail(stream.clc, tokens.items, "macros are nested too deeply");
  stream.top = NULL;
  stream.read_source = NULL;
  push(&stream, tokens, NULL);
  struct tokens result = {NULL, 0, 0};
  do {
    tokens_add(stream.clc, &result, macro_next(&stream));
  } while (result.items[result.count - 1].kind != TOKEN_END);
  result.count--;
  return result;
}
// NOLINTEND(misc-no-recursion)
