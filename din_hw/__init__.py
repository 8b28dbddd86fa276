"""From a table of labelled data to a tiny, verified FPGA classifier."""
