"""The papers' features, from arrays to arrays. Each module gives its own formulas.

A picture or a sound becomes descriptors (`describe_frame`, `describe_sound`). A bounded sample
of them (`DescriptorSampler`) gives a codebook (`fit_codebook`), with which a `WordEncoder` turns
the descriptors of any frame or segment into a histogram of words:

    channel = "dense8-csift"
    sampler = DescriptorSampler()
    for frame in frames:  # uint8 RGB (height, width, 3)
        sampler.add(describe_frame(frame, [channel])[channel])
    codebook = fit_codebook(sampler.sample(), dimensions=pca_dimensions(channel), name=channel)
    histogram = WordEncoder(codebook).histogram(describe_frame(frames[0], [channel])[channel])
"""

from vidgenre.descriptors.codebook import CODEBOOK_WORDS, Codebook, fit_codebook
from vidgenre.descriptors.describe import (
    FRAME_CHANNELS,
    SOUND_CHANNELS,
    describe_frame,
    describe_sound,
    pca_dimensions,
)
from vidgenre.descriptors.mel import mel_spectrogram
from vidgenre.descriptors.opencv import require_opencv
from vidgenre.descriptors.sampler import SAMPLE_SIZE, DescriptorSampler
from vidgenre.descriptors.tokens import tokenize
from vidgenre.descriptors.uncertainty import WordEncoder
from vidgenre.learn.response_histograms import RESPONSE_BINS, response_edges, response_histogram

__all__ = [
    "CODEBOOK_WORDS",
    "FRAME_CHANNELS",
    "RESPONSE_BINS",
    "SAMPLE_SIZE",
    "SOUND_CHANNELS",
    "Codebook",
    "DescriptorSampler",
    "WordEncoder",
    "describe_frame",
    "describe_sound",
    "fit_codebook",
    "mel_spectrogram",
    "pca_dimensions",
    "require_opencv",
    "response_edges",
    "response_histogram",
    "tokenize",
]
