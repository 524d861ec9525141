"""Histograms of semantic detectors' responses over a video's frames or segments."""

import numpy as np

RESPONSE_BINS = 8
TAIL_PERCENT = 5


def response_edges(responses: np.ndarray) -> np.ndarray:
    """From training `responses` (samples, concepts), return the outer edges (2, concepts)."""
    return np.percentile(responses, [TAIL_PERCENT, 100 - TAIL_PERCENT], axis=0)


def response_histogram(responses: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return the share of `responses` (samples, concepts) in each bin: float32 (concepts × 8,).

    A concept's first bin lies below `edges[0]`, its last starts at `edges[1]`, and six of equal
    width lie between. Its eight values are adjacent and sum to 1, or to 0 without samples.
    """
    samples, concepts = responses.shape
    bins = np.tile(np.arange(concepts) * RESPONSE_BINS, (samples, 1))
    for edge in np.linspace(edges[0], edges[1], RESPONSE_BINS - 1):
        bins += responses >= edge
    counts = np.bincount(bins.ravel(), minlength=concepts * RESPONSE_BINS)
    return (counts / max(samples, 1)).astype(np.float32)
