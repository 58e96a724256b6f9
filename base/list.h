// An intrusive, circular, doubly linked list. A head is a node that belongs to no element.
#pragma once

#include <stdbool.h>

#include "base/macros.h"

struct list {
  struct list *next, *previous;
};

// The body must not remove `node` and then go on.
#define LIST_FOR_EACH(node, head) \
  for (struct list * (node) = (head)->next; (node) != (head); (node) = (node)->next)

static inline void list_init(struct list *head) {
  head->next = head;
  head->previous = head;
}

static inline bool list_is_empty(const struct list *head) {
  return head->next == head;
}

static inline void list_prepend(struct list *head, struct list *node) {
  node->next = head->next;
  node->previous = head;
  head->next->previous = node;
  head->next = node;
}

static inline void list_append(struct list *head, struct list *node) {
  list_prepend(head->previous, node);
}

// Leaves the node as an empty list, so that removing it again does nothing.
static inline void list_remove(struct list *node) {
  node->previous->next = node->next;
  node->next->previous = node->previous;
  list_init(node);
}

// Removes and returns the first node, or NULL.
static inline struct list *list_pop(struct list *head) {
  struct list *node = head->next;
  if (node == head) return NULL;
  head->next = node->next;
  node->next->previous = head;
  list_init(node);
  return node;
}
