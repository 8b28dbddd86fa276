"""The frozen integer design: the only input to the simulator and the generator."""
