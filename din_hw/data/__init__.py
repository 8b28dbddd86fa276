"""Reading tables, and turning their values into the integer codes of the input word."""
