"""Prototypes: clustering by code length, and the nearest-prototype classifier."""
