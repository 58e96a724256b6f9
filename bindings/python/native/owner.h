// Keeping the owners of foreign memory and streams alive for as long as anydev uses them.
//
// The news that anydev has finished comes on any thread, in a callback that must not call anydev.
// Dropping a reference there could run any destructor, so it waits for the end of a call.
#pragma once

#include <Python.h>

// A reference to the Python object that owns something foreign, or NULL with an exception.
struct owner *owner_hold(PyObject *object);

// Gives the reference up. Any thread may call it, without the GIL and from inside anydev.
void owner_release(void *owner);

// Frees an import, and then `node`, once `threads_submitting` is 0.
void owner_end_import(struct owner *node, void *pointer);

// Carries out what those two put off. It may run any Python code.
void owner_collect(void);

extern unsigned threads_submitting; // in calls that were given addresses; under the GIL
