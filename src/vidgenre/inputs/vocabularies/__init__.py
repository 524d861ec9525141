"""Each form that a vocabulary is published in, read into terms, and their tree into genres."""
