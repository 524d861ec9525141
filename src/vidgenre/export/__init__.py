"""Writing accepted genres to media servers and their sidecars, and taking them out again."""

from vidgenre.export.change import Change
from vidgenre.export.exporting import export

__all__ = ["Change", "export"]
