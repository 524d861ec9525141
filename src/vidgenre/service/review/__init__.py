"""Reviewing one collection: its labels, the order of work, and retraining."""
