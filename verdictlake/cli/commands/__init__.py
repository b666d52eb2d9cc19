"""One module per command or group. Each imports what is slow to load inside its functions."""
