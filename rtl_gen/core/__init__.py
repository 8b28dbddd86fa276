"""A whole core: its pipeline, its interface and its manifest."""
