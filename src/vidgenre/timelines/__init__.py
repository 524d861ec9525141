"""Genres along the length of a file."""

from vidgenre.results import Segment, Timeline
from vidgenre.timelines.running import iter_timelines

__all__ = ["Segment", "Timeline", "iter_timelines"]
