// What the fuzz targets share. Each is linked with libFuzzer by tools/fuzz, and otherwise with
// replay.c, which runs it on its seeds.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Each target defines this. It returns 0.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

// The input up to its first NUL, for the caller to free.
char *fuzz_text(const uint8_t *data, size_t size);

// Reads the whole of a string, so that ASan can object to it.
void fuzz_touch(const char *text);

// For targets in plugins/: sets `core` to a host that keeps the last failure's message.
void fuzz_stand_in_for_core(void);
extern char fuzz_failure[4096];
