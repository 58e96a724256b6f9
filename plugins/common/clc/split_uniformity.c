// Which variables and statements are the same for a whole work-group, and which variables follow
// from a work-item's place. Every doubt counts as a difference, which costs only time.
#include "plugins/common/clc/split.h"

enum { MAX_RECOMPUTED_TOKENS = 120 };

static const char uniform_functions[] =
    "get_local_size get_group_id get_num_groups get_global_size get_global_offset get_work_dim "
    "min max clamp abs clz popcount mul24 mad24 sizeof";

static struct variable *named(const struct split *split, const struct token *token) {
  return split_note(split, token)->variable;
}

// ---- Uses of a variable

// Whether a '*' or '&' after this token certainly has two operands.
static bool ends_operand(const struct split *split, const struct token *token) {
  if (token->kind == TOKEN_WORD) return !token_is_among(token, "sizeof return else do case");
  if (!token_is(token, ")")) return token->kind == TOKEN_NUMBER || token_is(token, "]");
  const struct token *last = token - 1;
  bool is_call = token->partner[-1].kind == TOKEN_WORD &&
                 !token_is_among(token->partner - 1, "if while for return else do case");
  bool is_variable = named(split, last) && !token_is_among(last - 1, "struct union enum");
  return is_call || is_variable || last->kind == TOKEN_NUMBER;
}

enum use { USE_READ, USE_WRITE, USE_ADDRESS };

static enum use use_at(const struct split *split, struct token *name) {
  const struct token *before = name - 1;
  struct token *after = name + 1;
  for (;;) {
    if (token_is(after, "->") || (token_is(after, "[") && named(split, name)->is_pointer)) {
      return USE_READ;
    }
    if (token_is(after, ".") && after[1].kind == TOKEN_WORD) {
      after += 2;
    } else if (token_is(after, "[")) {
      after = token_skip(after);
    } else if (token_is(after, ")") && after->partner == before) {
      before--;
      after++;
    } else {
      break;
    }
  }
  if (token_is(before, "&") && !ends_operand(split, before - 1)) return USE_ADDRESS;
  if (token_is_among(before, "++ --") || token_is_among(after, "++ --")) return USE_WRITE;
  return token_is_among(after, ASSIGNMENTS) && !token_is(before, "*") ? USE_WRITE : USE_READ;
}

static bool is_write(const struct split *split, struct token *token) {
  return named(split, token) && use_at(split, token) == USE_WRITE;
}

static void note_uses(const struct split *split, const struct statement *leaf) {
  for (struct token *token = leaf->start; token < leaf->end; token++) {
    struct variable *variable = named(split, token);
    if (!variable) continue;
    variable->is_written |= use_at(split, token) == USE_WRITE;
    variable->may_escape |= use_at(split, token) == USE_ADDRESS;
  }
}

// ---- Expressions

// Whether it neither touches memory nor jumps, and calls nothing that could.
static bool is_pure(const struct split *split, const struct token *token, bool allows_ids) {
  if (token_is_among(token, "[ -> { return break continue")) return false;
  if (token_is_among(token, "* &")) return ends_operand(split, token - 1);
  const struct variable *variable = named(split, token);
  if (variable) return variable->kind != VARIABLE_SHARED || variable->is_array;
  if (token->kind != TOKEN_WORD || !token_is(token + 1, "(")) return true;
  if (token_has(token, NAME_FUNCTION)) return false;
  return token_is_among(token, uniform_functions) ||
         (allows_ids && token_is_among(token, "get_local_id get_global_id"));
}

static bool is_uniform_token(const struct split *split, const struct token *token) {
  const struct variable *variable = named(split, token);
  return is_pure(split, token, false) &&
         (!variable || variable->kind == VARIABLE_UNIFORM || variable->kind == VARIABLE_SHARED);
}

bool split_is_uniform(const struct split *split, struct token *start, const struct token *end) {
  for (const struct token *token = start; token < end; token++) {
    if (!is_uniform_token(split, token) || token_is_among(token, ASSIGNMENTS)) return false;
  }
  return true;
}

// ---- Statements

// Whether some work-items in the variable's scope could miss this statement, and go on to use it.
static bool may_be_missed(const struct statement *statement, const struct variable *variable) {
  for (; statement != variable->scope; statement = statement->parent) {
    if (statement->has_jump || (statement->condition && !statement->condition->is_uniform)) {
      return true;
    }
  }
  return false;
}

static bool is_uniform_expression(const struct split *split, const struct statement *leaf) {
  int unexplained_writes = 0;
  for (struct token *token = leaf->start; token < leaf->end; token++) {
    if (!is_uniform_token(split, token)) return false;
    unexplained_writes += token_is_among(token, ASSIGNMENTS);
    if (!is_write(split, token)) continue;
    if (may_be_missed(leaf, named(split, token))) return false;
    unexplained_writes--;
  }
  return unexplained_writes == 0;
}

static bool is_uniform_leaf(const struct split *split, const struct statement *leaf) {
  const struct variable *variable = leaf->variable;
  if (!variable) return leaf->kind == STATEMENT_SIMPLE && is_uniform_expression(split, leaf);
  if (variable->kind == VARIABLE_SHARED) return true;
  return variable->kind == VARIABLE_UNIFORM && !variable->may_escape &&
         split_is_uniform(split, variable->initialiser + 1, variable->end);
}

static void make_varying(struct variable *variable) {
  if (variable && variable->kind == VARIABLE_UNIFORM) variable->kind = VARIABLE_VARYING;
}

// Returns whether any statement turned out not to be uniform.
static bool spread_differences(const struct split *split) {
  bool has_changed = false;
  for (struct statement *leaf = split->leaves; leaf; leaf = leaf->next_leaf) {
    if (!leaf->is_uniform || is_uniform_leaf(split, leaf)) continue;
    leaf->is_uniform = false;
    has_changed = true;
    make_varying(leaf->variable);
    for (struct token *token = leaf->start; token < leaf->end; token++) {
      if (is_write(split, token)) make_varying(named(split, token));
    }
  }
  return has_changed;
}

// An index that the compiler sees computed lets it vectorise. One that it must load does not.
static bool try_recomputing(const struct split *split, struct variable *variable) {
  if (!variable || variable->kind != VARIABLE_VARYING) return false;
  if (variable->is_written || variable->may_escape) return false;
  size_t cost = 0;
  for (const struct token *token = variable->initialiser + 1; token < variable->end; token++) {
    if (!is_pure(split, token, true) || token_is_among(token, ASSIGNMENTS)) return false;
    const struct variable *input = named(split, token);
    if (input && input->kind == VARIABLE_VARYING) return false;
    if (input && input->kind == VARIABLE_UNIFORM && input->is_written) return false;
    cost += 1 + (input ? input->cost : 0);
  }
  if (cost > MAX_RECOMPUTED_TOKENS) return false;
  variable->kind = VARIABLE_RECOMPUTED;
  variable->cost = cost;
  return true;
}

static bool needs_sleepers(const struct split *split, const struct statement *leaf) {
  if (leaf == leaf->parent->condition && !leaf->is_uniform) return true;
  for (const struct token *token = leaf->start; token < leaf->end && token < split->tail; token++) {
    const struct statement *target = split_note(split, token)->target;
    if (token_is(token, "return") || (target && target->has_barrier)) return true;
  }
  return false;
}

void split_uniformity(struct split *split) {
  for (struct statement *leaf = split->leaves; leaf; leaf = leaf->next_leaf) {
    note_uses(split, leaf);
    leaf->is_uniform = true;
  }
  for (struct variable *variable = split->parameters; variable; variable = variable->outer) {
    if (variable->may_escape) make_varying(variable);
  }
  for (bool has_changed = true; has_changed;) {
    has_changed = spread_differences(split);
  }
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (const struct statement *leaf = split->leaves; leaf; leaf = leaf->next_leaf) {
      has_changed |= try_recomputing(split, leaf->variable);
    }
  }
  for (const struct statement *leaf = split->leaves; leaf; leaf = leaf->next_leaf) {
    split->has_sleepers |= needs_sleepers(split, leaf);
  }
}
