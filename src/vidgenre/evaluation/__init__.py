"""Measuring a model: cross-validation, its figures, and trec_eval's files."""
