"""Code lengths, in bits. Each belongs to a code that can be decoded."""
