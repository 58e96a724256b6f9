// The list of a module's kernels, and the names that C++ mangled.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/cuda/image.h"

struct entry *entries_add(struct buffer *entries, struct slice symbol) {
  struct entry *entry = buffer_extend(entries, sizeof *entry);
  if (entry) *entry = (struct entry){.symbol = slice_copy(symbol)};
  return entry && entry->symbol ? entry : NULL;
}

struct entry *entries_find(const struct buffer *entries, const char *symbol) {
  BUFFER_FOR_EACH (struct entry, entry, entries) {
    if (strcmp(entry->symbol, symbol) == 0) return entry;
  }
  return NULL;
}

void entries_free(struct buffer *entries) {
  BUFFER_FOR_EACH (struct entry, entry, entries) {
    free(entry->symbol);
    free(entry->plain_name);
  }
  buffer_free(entries);
}

// Gives "scale" for _Z5scalePf and "blas::scale" for _ZN4blas5scaleEPf. A template's arguments are
// dropped, and so are unnamed namespaces.
static void demangle(const char *symbol, struct buffer *name) {
  const char *at = symbol;
  if (!text_skip(&at, "_Z")) return;
  bool is_nested = text_skip(&at, "N");
  do {
    at += *at == 'L'; // static
    if (!isdigit((unsigned char)*at)) return;
    char *part;
    size_t length = strtoul(at, &part, 10);
    if (length > strlen(part)) return;
    if (!text_starts_with(part, "_GLOBAL__N") && !text_starts_with(part, "_INTERNAL")) {
      buffer_print(name, "%s%.*s", name->size ? "::" : "", (int)length, part);
    }
    at = part + length;
  } while (is_nested);
}

// Overloads, and the instances of a template, are left with their symbols alone.
static void drop_if_ambiguous(struct buffer *entries, struct entry *entry) {
  bool is_ambiguous = entries_find(entries, entry->plain_name) != NULL;
  BUFFER_FOR_EACH (struct entry, other, entries) {
    if (other <= entry || !other->plain_name || strcmp(other->plain_name, entry->plain_name) != 0)
      continue;
    is_ambiguous = true;
    free(other->plain_name);
    other->plain_name = NULL;
  }
  if (!is_ambiguous) return;
  free(entry->plain_name);
  entry->plain_name = NULL;
}

anydev_status entries_add_plain_names(struct buffer *entries) {
  BUFFER_FOR_EACH (struct entry, entry, entries) {
    struct buffer name = {0};
    demangle(entry->symbol, &name);
    entry->plain_name = name.data;
    TRY(buffer_status(&name));
  }
  BUFFER_FOR_EACH (struct entry, entry, entries) {
    if (entry->plain_name) drop_if_ambiguous(entries, entry);
  }
  return ANYDEV_OK;
}
