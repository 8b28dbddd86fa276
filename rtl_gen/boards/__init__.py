"""A core behind a serial link, and its bitstream for a development board."""
