"""Folds, SVMs, fusion, calibration and metrics. Arrays in, arrays out."""
