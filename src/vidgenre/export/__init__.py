"""Writing accepted genres to the sidecars that media servers read, and taking them out again."""

from vidgenre.export.library import export
from vidgenre.export.merge import Change

__all__ = ["Change", "export"]
