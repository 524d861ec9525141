"""The papers' features of one video: bags of words, detectors' responses and word counts."""
