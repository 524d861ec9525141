"""Genres along the length of a file."""

from vidgenre.results import Segment, Timeline
from vidgenre.timelines.running import is_untimed, iter_timelines

__all__ = ["Segment", "Timeline", "is_untimed", "iter_timelines"]
