# Native handles, with real clients.
