// The trace's file: its name, and a JSON array that is closed again by every write, so that it is
// whole however the process ends. The caller keeps other threads out. Functions that return int
// give 0 or an errno value.
#pragma once

#include "core/config/config.h"

enum { TRACE_FILE_ROOM = 16 << 10 };

// Keeps the pattern that names this process's file and those of its children.
anydev_status trace_file_set_pattern(const struct setting *setting);

// The name gets the process's id if `is_child`, or if another process is writing to the file.
int trace_file_open(bool is_child);
bool trace_file_is_open(void);
const char *trace_file_path(void);

// Drops what has not been written.
void trace_file_close(void);

// Up to TRACE_FILE_ROOM bytes of elements, each with a comma before it, go between these two.
char *trace_file_reserve(void);
void trace_file_commit(const char *end);

bool trace_file_is_due(uint64_t now_ns);

// After a failure, the file is as it was before.
int trace_file_flush(void);
