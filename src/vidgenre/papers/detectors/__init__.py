"""Semantic detectors: annotating a collection with concepts, training on it, and saving."""
