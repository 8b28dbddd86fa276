"""Where the bins of a column lie."""
