"""The genres along a video."""
