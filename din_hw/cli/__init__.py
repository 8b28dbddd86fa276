"""The command line. A command only parses its options, calls one function and prints."""
