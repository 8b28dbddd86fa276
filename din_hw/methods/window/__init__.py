"""Learning the front end of a core for a sensor stream."""
