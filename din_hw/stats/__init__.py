"""Information, scores and code lengths, from counts."""
