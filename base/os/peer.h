// A program that serves this process for as long as both live, over a channel whose first message
// brings it some open files. Functions that return int give 0 or an errno value.
#pragma once

#include "base/os/channel.h"
#include "base/text.h"

enum { PEER_FILES = 2 };

struct peer {
  int process, socket;
};

// The program has the socket as its standard input, and this process's output and error.
int peer_start(struct peer *peer, const char *path, const int files[PEER_FILES],
               struct slice greeting);

// In the program. False unless the greeting has that size.
bool peer_receive_greeting(int socket, int files[PEER_FILES], void *greeting, size_t size);

// Whether receiving would return, within a timeout that may be -1.
bool peer_has_news(int socket, int timeout_ms);

// The program must then stop its work, hang up too, and end. This waits for the second of those,
// unless the program is itself stuck.
void peer_hang_up(const struct peer *peer);

// Closes the socket and nothing more, as the child of a fork must.
void peer_close(const struct peer *peer);
