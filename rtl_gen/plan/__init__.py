"""The shape, stage and constants of each cell in a core."""
