"""The recipes of the two papers."""
