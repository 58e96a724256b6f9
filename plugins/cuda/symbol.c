// The list of a module's kernels, and the names that C++ mangled.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/common/host.h"
#include "plugins/cuda/image.h"

struct entry *entries_add(struct entries *entries, struct bytes symbol) {
  struct entry *grown = realloc(entries->items, (entries->count + 1) * sizeof *grown);
  if (!grown) return NULL;
  entries->items = grown;
  char *copy = strndup(symbol.data, symbol.size);
  if (!copy) return NULL;
  grown[entries->count] = (struct entry){.symbol = copy};
  return &grown[entries->count++];
}

struct entry *entries_find(const struct entries *entries, const char *symbol) {
  for (size_t i = 0; i < entries->count; i++) {
    if (strcmp(entries->items[i].symbol, symbol) == 0) return &entries->items[i];
  }
  return NULL;
}

void entries_free(struct entries *entries) {
  for (size_t i = 0; i < entries->count; i++) {
    free(entries->items[i].symbol);
    free(entries->items[i].plain_name);
  }
  free(entries->items);
}

// Gives "scale" for _Z5scalePf and "blas::scale" for _ZN4blas5scaleEPf. A template's arguments are
// dropped, and so are unnamed namespaces.
static void demangle(const char *symbol, struct buffer *name) {
  if (strncmp(symbol, "_Z", 2) != 0) return;
  const char *at = symbol + 2;
  bool is_nested = *at == 'N';
  at += is_nested;
  do {
    at += *at == 'L'; // static
    if (!isdigit((unsigned char)*at)) return;
    char *part;
    size_t length = strtoul(at, &part, 10);
    if (length > strlen(part)) return;
    if (strncmp(part, "_GLOBAL__N", 10) != 0 && strncmp(part, "_INTERNAL", 9) != 0) {
      buffer_print(name, "%s%.*s", name->size ? "::" : "", (int)length, part);
    }
    at = part + length;
  } while (is_nested);
}

// Overloads, and the instances of a template, are left with their symbols alone.
static void drop_if_ambiguous(struct entries *entries, struct entry *entry) {
  bool is_ambiguous = entries_find(entries, entry->plain_name) != NULL;
  for (struct entry *other = entry + 1; other < entries->items + entries->count; other++) {
    if (!other->plain_name || strcmp(other->plain_name, entry->plain_name) != 0) continue;
    is_ambiguous = true;
    free(other->plain_name);
    other->plain_name = NULL;
  }
  if (!is_ambiguous) return;
  free(entry->plain_name);
  entry->plain_name = NULL;
}

anydev_status entries_add_plain_names(struct entries *entries) {
  for (size_t i = 0; i < entries->count; i++) {
    struct buffer name = {0};
    demangle(entries->items[i].symbol, &name);
    entries->items[i].plain_name = name.data;
    TRY(buffer_status(&name));
  }
  for (size_t i = 0; i < entries->count; i++) {
    if (entries->items[i].plain_name) drop_if_ambiguous(entries, &entries->items[i]);
  }
  return ANYDEV_OK;
}
