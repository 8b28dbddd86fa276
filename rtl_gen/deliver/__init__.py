"""The folder that an engineer receives."""
