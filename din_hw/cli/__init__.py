"""The command line, and the flows that join training, hardware and simulation."""
