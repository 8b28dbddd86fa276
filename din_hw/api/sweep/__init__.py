"""A sweep: a grid of settings, each point measured, and the files that result."""
