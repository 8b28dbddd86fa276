"""The three training methods. Each ends in an integer design, and none imports another."""
