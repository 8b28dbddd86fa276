"""The serial link to a board: its frames, and the host's end of it."""
