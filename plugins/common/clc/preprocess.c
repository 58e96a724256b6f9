// Directives and included files. NVRTC cannot preprocess without compiling, so the front end has a
// preprocessor of its own.
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/os/file.h"
#include "plugins/common/clc/macro.h"

enum { MAX_INCLUDE_DEPTH = 64, MAX_INCLUDE_BYTES = 64 << 20 };

struct file {
  struct file *includer;
  struct token *at;
  const char *path; // NULL for text that is no file
  struct condition *outer_conditions;
  int depth;
};

struct condition {
  struct condition *outer;
  const struct token *start;
  bool is_active, was_active, has_else;
};

struct preprocessor {
  struct clc *clc;
  struct file *file;
  struct condition *conditions;
  const char *unroll; // a pragma for the next token, if that starts a loop
};

static const char *spell(struct clc *clc, const struct token *tokens, size_t count) {
  const char *text = "";
  for (size_t i = 0; i < count && i < 100; i++) {
    text = clc_format(clc, "%s%s%s", text, i && tokens[i].follows_space ? " " : "",
                      tokens[i].name->text);
  }
  return text;
}

static struct tokens expand(struct clc *clc, struct tokens line, bool is_condition) {
  return macro_expand((struct stream){.clc = clc, .is_condition = is_condition}, line);
}

// ---- Files

static void enter(struct preprocessor *state, const char *text, const char *name,
                  const char *path) {
  struct file *file = clc_alloc(state->clc, sizeof *file);
  *file = (struct file){state->file, clc_lex(state->clc, text, name).items, path, state->conditions,
                        state->file ? state->file->depth + 1 : 0};
  state->file = file;
}

// A name that stands for the file, however its path is spelt.
static struct name *identify(struct clc *clc, const struct os_file_state *status) {
  const char *text =
      clc_format(clc, "file %ju %ju", (uintmax_t)status->id.volume, (uintmax_t)status->id.number);
  return clc_name(clc, text, strlen(text));
}

static bool try_include(struct preprocessor *state, const struct token *directive,
                        const char *path) {
  struct os_file_state status;
  if (os_examine_file(path, &status) != 0 || status.type != OS_FILE_REGULAR) return false;
  if (identify(state->clc, &status)->flags) return true; // it said #pragma once
  if (status.size > MAX_INCLUDE_BYTES) clc_fail(state->clc, directive, "%s is too large", path);
  size_t size = (size_t)status.size;
  char *text = clc_alloc(state->clc, size + 1);
  FILE *stream = fopen(path, "re");
  if (!stream && errno == ENOMEM) clc_fail_no_memory(state->clc);
  if (!stream) clc_fail(state->clc, directive, "cannot open %s: %s", path, strerror(errno));
  bool is_read = fread(text, 1, size, stream) == size;
  fclose(stream);
  if (!is_read) clc_fail(state->clc, directive, "cannot read %s", path);
  if (strlen(text) != size) clc_fail(state->clc, directive, "%s is UTF-16 or not text", path);
  enter(state, text, path, path);
  return true;
}

// Looks beside the including file, in each -I folder, and in the working directory.
static void include(struct preprocessor *state, const struct token *directive, struct tokens line) {
  struct clc *clc = state->clc;
  if (line.count && line.items->kind == TOKEN_WORD) line = expand(clc, line, false);
  const char *text = spell(clc, line.items, line.count);
  const char *end =
      *text == '"' || *text == '<' ? strchr(text + 1, *text == '<' ? '>' : '"') : NULL;
  if (!end) clc_fail(clc, directive, "#include needs \"file\" or <file>");
  if (state->file->depth > MAX_INCLUDE_DEPTH)
    clc_fail(clc, directive, "#include is nested too deeply");
  const char *name = clc_format(clc, "%.*s", (int)(end - text - 1), text + 1);
  const char *includer = state->file->path;
  const char *slash = includer && *text == '"' && *name != '/' ? strrchr(includer, '/') : NULL;
  if (slash && try_include(state, directive,
                           clc_format(clc, "%.*s/%s", (int)(slash - includer), includer, name))) {
    return;
  }
  for (const struct clc_folder *folder = clc->include_folders; folder && *name != '/';
       folder = folder->next) {
    if (try_include(state, directive, clc_format(clc, "%s/%s", folder->path, name))) return;
  }
  if (!try_include(state, directive, name)) clc_fail(clc, directive, "'%s' file not found", name);
}

// ---- Directives

static bool is_active(const struct condition *condition) {
  return !condition || condition->is_active;
}

static bool holds(struct clc *clc, const struct token *directive, struct tokens line) {
  if (token_is(directive, "else")) return true;
  if (line.count && token_is_among(directive, "ifdef ifndef")) {
    return (line.items->name->macro != NULL) == token_is(directive, "ifdef");
  }
  line = expand(clc, line, true);
  if (line.count == 0) clc_fail(clc, directive, "#%s needs a condition", directive->name->text);
  return clc_evaluate(clc, line.items, line.items + line.count, true) != 0;
}

static void branch(struct preprocessor *state, const struct token *directive, struct tokens line) {
  struct condition *condition = state->conditions;
  if (token_is_among(directive, "if ifdef ifndef")) {
    condition = clc_alloc(state->clc, sizeof *condition);
    *condition = (struct condition){.outer = state->conditions, .start = directive};
    state->conditions = condition;
  } else if (condition == state->file->outer_conditions ||
             (condition->has_else && !token_is(directive, "endif"))) {
    clc_fail(state->clc, directive, "this #%s has no #if", directive->name->text);
  }
  if (token_is(directive, "endif")) {
    state->conditions = condition->outer;
    return;
  }
  condition->has_else = token_is(directive, "else");
  condition->is_active =
      is_active(condition->outer) && !condition->was_active && holds(state->clc, directive, line);
  condition->was_active |= condition->is_active;
}

static void pragma(struct preprocessor *state, struct tokens line) {
  struct clc *clc = state->clc;
  const char *text = spell(clc, line.items, line.count);
  struct os_file_state status;
  if (strcmp(text, "OPENCL FP_CONTRACT OFF") == 0) clc->forbids_contraction = true;
  if (line.count && token_is(line.items, "pack")) {
    clc_fail(clc, line.items,
             "this backend does not support #pragma pack; use the packed attribute");
  }
  if (strcmp(text, "once") == 0 && state->file->path &&
      os_examine_file(state->file->path, &status) == 0) {
    identify(clc, &status)->flags = 1;
  }
  // A GPU needs these to keep arrays in registers. The host's compiler decides for itself.
  if (clc->target == CLC_FOR_CUDA && line.count && token_is(line.items, "unroll")) {
    line = expand(clc, (struct tokens){line.items + 1, line.count - 1, 0}, false);
    bool has_count = line.count == 1 && line.items->kind == TOKEN_NUMBER;
    const char *count = has_count ? line.items->name->text : "";
    if (has_count || line.count == 0)
      state->unroll = clc_format(clc, "_Pragma(\"unroll %s\")", count);
  }
}

static void renumber(struct preprocessor *state, const struct token *directive,
                     struct tokens line) {
  line = expand(state->clc, line, false);
  if (line.count == 0) clc_fail(state->clc, directive, "#line needs a number");
  int shift = (int)(clc_evaluate(state->clc, line.items, line.items + 1, false) & 0xfffffff) -
              directive->line - 1;
  const char *name = line.count > 1 ? line.items[1].name->text : "";
  const char *file = *name == '"' ? clc_format(state->clc, "%.*s", (int)strlen(name) - 2, name + 1)
                                  : directive->file;
  for (struct token *token = state->file->at; token->kind != TOKEN_END; token++) {
    token->line += shift;
    token->file = file;
  }
}

static void run_directive(struct preprocessor *state) {
  struct clc *clc = state->clc;
  struct token *directive = ++state->file->at;
  while (!state->file->at->starts_line) {
    state->file->at++;
  }
  if (state->file->at == directive) return;
  struct tokens line = {directive + 1, (size_t)(state->file->at - directive) - 1, 0};
  if (token_is_among(directive, "if ifdef ifndef elif else endif")) {
    branch(state, directive, line);
  } else if (!is_active(state->conditions) || token_is(directive, "warning")) {
    return;
  } else if (token_is(directive, "define")) {
    macro_define(clc, directive, line);
  } else if (token_is(directive, "undef") && line.count) {
    line.items->name->macro = NULL;
  } else if (token_is(directive, "include")) {
    include(state, directive, line);
  } else if (token_is(directive, "pragma")) {
    pragma(state, line);
  } else if (token_is(directive, "line") || directive->kind == TOKEN_NUMBER) {
    renumber(
        state, directive,
        directive->kind == TOKEN_NUMBER ? (struct tokens){directive, line.count + 1, 0} : line);
  } else {
    clc_fail(clc, directive, "#%s", spell(clc, directive, line.count + 1));
  }
}

static struct token read_source(void *context) {
  struct preprocessor *state = context;
  for (;;) {
    struct token *token = state->file->at;
    if (token->kind == TOKEN_END) {
      if (state->conditions != state->file->outer_conditions) {
        clc_fail(state->clc, state->conditions->start, "this #if has no #endif");
      }
      if (!state->file->includer) return *token;
      state->file = state->file->includer;
    } else if (token->starts_line && token_is(token, "#")) {
      run_directive(state);
    } else {
      state->file->at++;
      if (is_active(state->conditions)) return *token;
    }
  }
}

// ---- The program

static void read_pragma_operator(struct preprocessor *state, struct stream *stream,
                                 const struct token *word) {
  struct token parts[3];
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    parts[i] = macro_next(stream);
  }
  const char *text = parts[1].name->text;
  if (!token_is(&parts[0], "(") || parts[1].kind != TOKEN_QUOTED || !token_is(&parts[2], ")")) {
    clc_fail(state->clc, word, "_Pragma needs a string");
  }
  pragma(state, clc_lex(state->clc, clc_format(state->clc, "%.*s", (int)strlen(text) - 2, text + 1),
                        word->file));
}

void clc_preprocess(struct clc *clc, const char *source) {
  struct preprocessor state = {.clc = clc};
  enter(&state, source, "<source>", NULL);
  enter(&state, clc->definitions, "<options>", NULL);
  enter(&state, clc_predefined, "<predefined>", NULL);
  struct stream stream = {.clc = clc, .read_source = read_source, .context = &state};
  struct tokens program = {NULL, 0, 0};
  tokens_add(clc, &program, (struct token){.name = clc_name(clc, "", 0), .file = ""});
  do {
    struct token token = macro_next(&stream);
    for (; token_is(&token, "_Pragma"); token = macro_next(&stream)) {
      read_pragma_operator(&state, &stream, &token);
    }
    if (state.unroll && token_is_among(&token, "for while do")) token.before = state.unroll;
    state.unroll = NULL;
    tokens_add(clc, &program, token);
  } while (program.items[program.count - 1].kind != TOKEN_END);
  clc->first = program.items + 1;
}
