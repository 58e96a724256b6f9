// The model of who may use which addresses. A claim lasts while the application holds an allocation
// or a kernel that names it has yet to run, and the pool must not hand out a claimed address.
//
// All is relaxed. A lock here would order the threads, and hide the library's races from TSan. If
// the library orders the end of a use before a reuse, the end of the claim is seen too.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct claim;

// NULL if there are too many. It starts with one holder, and no addresses.
struct claim *claim_create(void);

// False if another claim has some of them. Memory that was freed in queue order may be allocated
// in queue order while it is in use; the contents then show whether the order was kept.
bool claim_addresses(struct claim *claim, const void *start, size_t size, bool in_queue_order);
void claim_note_queue_free(struct claim *claim);

void claim_retain(struct claim *claim);
void claim_release(struct claim *claim);
