// Probing drivers that need the same large libraries. One process loads those, and then forks a
// supervisor and a worker for each driver, so that no driver meets another.
#pragma once

#include "core/probe/request.h"

// Appends each member's answer as wire bytes, which are empty for one that got none.
void supervise_cohort(const struct cohort *cohort, struct buffer *answers);
