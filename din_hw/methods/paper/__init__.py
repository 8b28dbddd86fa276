"""The Deep Information Network of Franzese and Visintin (arXiv:1803.02251)."""
