// Events, and the one wait that a signal can interrupt.
#pragma once

#include "bindings/python/native/call.h"

// The capsule of a new event.
PyObject *event_record(anydev_queue *queue);

// Raises a failure in the event's work, or what a signal's handler has raised.
bool event_await(PyObject *event);

// For another device's event the caller waits, since the library might do so deaf to signals.
bool event_precede(PyObject *event, anydev_queue *queue);
